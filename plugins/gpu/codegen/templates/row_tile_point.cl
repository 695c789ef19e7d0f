// Some work at one of a thread's runs of points in a row tile.
{
  enum { RUNS = $WIDTH / $LANES, POINTS = $HEIGHT * RUNS };
  const unsigned place = first_point + $NUMBER + thread;
  const int row = place / RUNS, n = place % RUNS * $LANES;
  const int last = $RAGGED ? last_row : $HEIGHT - 1;
  const int m = GUARDED(row, last);
  if ((POINTS % ($TOGETHER * $THREADS) == 0 && !$RAGGED) || row <= last) {
    $WORK
  }
}
