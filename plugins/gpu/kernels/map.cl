// Some work at one of a thread's $OWN points.
{
  index_t point = (group * $OWN + $NUMBER) * $THREADS + thread;
  const bool exists = point < $POINTS;
  $LOCATE
  if (exists && $MATTERS) {
    $WORK
  }
}
