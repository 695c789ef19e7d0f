// A launch of $WORK_GROUPS work-groups, shared out among fragments that don't depend on each other.

KERNEL($THREADS, $RESIDENT) $NAME($PARAMETERS) {
  SHARED_ARRAY(int, pool, $POOL_WORDS);
  // The compiler makes cheaper divisions of numbers that it knows not to be negative.
  const int thread = THREAD_ID % $THREADS;
  const int work_group = GROUP_ID;  // of $WORK_GROUPS
  $POINTERS
#if $OVERLAPS
  AWAIT_EARLIER_KERNEL();
#endif
  $FRAGMENTS
}
