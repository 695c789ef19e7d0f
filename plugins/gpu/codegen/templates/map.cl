// Some work at one of a thread's $OWN runs of points.
{
  index_t point = (group * $OWN + $NUMBER) * $THREADS + thread;
  const bool exists = point < $POINTS;
  if ($POINTS % ($OWN * $THREADS) != 0) point = GUARDED(point, $POINTS - 1);
  $LOCATE
  const index_t run = $RUN;
  if (exists && $MATTERS) {
    const index_t $AXIS = run * $LANES;
    $WORK
  }
}
