// Deals out a group's points, or microtiles of them, to the threads of a member's work-group.
#pragma unroll $UNROLL
for (int round = 0; round < ($SHARES + $THREADS - 1) / $THREADS; ++round) {
  index_t point = round * $THREADS + (thread + $TURN) % $THREADS;
  const bool exists = $SHARES % $THREADS == 0 || point < $SHARES;
  if ($SHARES % $THREADS != 0) point = GUARDED(point, $SHARES - 1);
  if (exists) {
    $BODY
  }
}
