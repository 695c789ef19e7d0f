// Some work at one of a thread's $OWN points.
{
  index_t point = (group * $OWN + $NUMBER) * $THREADS + thread;
  const bool exists = point < $POINTS;
  if ($POINTS % ($OWN * $THREADS) != 0) point = GUARDED(point, $POINTS - 1);
  $LOCATE
  if (exists && $MATTERS) {
    $WORK
  }
}
