// A launch of $WORK_GROUPS work-groups, shared out among pieces that don't depend on each other.

KERNEL($THREADS, $RESIDENT) $NAME($PARAMETERS) {
  SHARED_ARRAY(int, pool, $POOL_WORDS);
  const int thread = THREAD_ID;
  const int work_group = GROUP_ID;  // of $WORK_GROUPS
  $POINTERS
#if $OVERLAPS
  AWAIT_EARLIER_KERNEL();
#endif
  $PIECES
}
