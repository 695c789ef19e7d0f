// Some work at one of a thread's points in a row tile.
{
  enum { POINTS = $HEIGHT * $WIDTH };
  const unsigned place = first_point + $NUMBER + thread;
  const int row = place / $WIDTH, n = place % $WIDTH;
  const int last = $RAGGED ? last_row : $HEIGHT - 1;
  const int m = GUARDED(row, last);
  if ((POINTS % ($TOGETHER * $THREADS) == 0 && !$RAGGED) || row <= last) {
    $WORK
  }
}
