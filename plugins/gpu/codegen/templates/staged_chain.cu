// Sets `sum` to the block of a direct sum that is this thread's slice, where each thread has a line
// of terms to itself. Threads that read their own lines get well under the memory's speed, so the
// work-group copies them to shared memory together, in the background, 128 bytes of each at a time.
{
  enum {
    COPY = 16 / sizeof($TYPE),
    SHARES = 8,
    DEPTH = SHARES * COPY,
    LINE = DEPTH + COPY,
    STEPS = ($BLOCK + DEPTH - 1) / DEPTH
  };
  SHARED $TYPE* const lines = (SHARED $TYPE*)pool;
  const int own_term = thread % SHARES * COPY;
  const auto fetch = [&](int step) {
#pragma unroll
    for (int share = 0; share < SHARES; ++share) {
      const int line = (thread + share * $THREADS) / SHARES;
      const int term = step * DEPTH + own_term;
      const index_t k = (index_t)(line / $OUTPUTS) * $BLOCK + term;
      index_t point = group * $OUTPUTS + line % $OUTPUTS;
      if (term >= $BLOCK || k >= $TERMS || point >= $POINTS) continue;
      $LOCATE
      copy_to_shared<16>(lines + (step % $STAGES * $THREADS + line) * LINE + own_term, &$ELEMENT, 16);
    }
    END_BATCH_OF_COPIES();
  };
  for (int step = 0; step < $STAGES - 1; ++step) fetch(step);
  const index_t first = (index_t)slice * $BLOCK;
  if (inside) sum = first < $TERMS ? $START : $NOTHING;
#pragma unroll 1
  for (int step = 0; step < STEPS; ++step) {
    AWAIT_BATCHES_BUT($STAGES - 2);
    BARRIER();
    fetch(step + $STAGES - 1);
    if (!inside) continue;
#pragma unroll
    for (int term = 0; term < DEPTH; term += 4) {
      // A branch here would make each read of the other input wait for the one before.
      const int done = step * DEPTH + term;
      const bool counts = ($BLOCK % DEPTH == 0 || done < $BLOCK) &&
                          ($TERMS == (int64)$SLICES * $BLOCK || first + done < $TERMS);
      const index_t run_start = counts ? first + done : 0;
      const SHARED $TYPE* const staged = lines + (step % $STAGES * $THREADS + thread) * LINE + term;
      $READ_RUN
#pragma unroll
      for (int lane = 0; lane < 4; ++lane) {
        const index_t k = run_start + lane;
        const $TYPE next = $STEP;
        sum = counts ? next : sum;
      }
    }
  }
  // The results take the lines' place.
  BARRIER();
}
