// Takes $SUM through $COUNT terms from `first` on, $RUN at a time.
#pragma unroll $UNROLL
for (int term = 0; term < $COUNT; term += $RUN) {
  const index_t run_start = first + term;
  $READ_RUN
#pragma unroll
  for (int lane = 0; lane < $RUN; ++lane) {
    const index_t k = run_start + lane;
    $SUM = $STEP;
  }
}
