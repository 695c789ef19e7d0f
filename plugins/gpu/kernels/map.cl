// A thread for each point.
index_t point = group * $THREADS + thread;
if (point < $POINTS) {
  $LOCATE
  if ($MATTERS) {
    $LOADS
    $FINISH
  }
}
