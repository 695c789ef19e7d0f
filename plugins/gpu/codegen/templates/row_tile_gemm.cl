// One GEMM of a row tile, DEPTH terms in a turn. A worker keeps OWN_ROWS x OWN_COLUMNS chains, and
// leaves them in shared memory at the end of each block.
{
  enum {
    DEPTH = $DEPTH,
    OWN_ROWS = $OWN_ROWS,
    OWN_COLUMNS = $OWN_COLUMNS,
    RUN = $RUN,
    DOWN = ROWS / OWN_ROWS,
    ACROSS = $COLUMNS / OWN_COLUMNS,
    TERM_STEP = $ALONG_K ? 1 : $STAGE_LINE,
    COLUMN_STEP = $ALONG_K ? $STAGE_LINE : 1,
    // Shared memory serves a quad to two threads at once if they lie in one square of four.
    SQUARE = DOWN % 2 == 0 ? 2 : 1,
    TURNS_IN_BLOCK = ($BLOCK + DEPTH - 1) / DEPTH
  };
  const int worker = LEAST(thread, DOWN * ACROSS - 1);
  const int square = worker / (SQUARE * SQUARE);
  const int own_column = (square % (ACROSS / SQUARE) * SQUARE + (worker & (SQUARE - 1))) * RUN;
  const int own_row = square / (ACROSS / SQUARE) * SQUARE + (worker >> 1 & (SQUARE - 1));
  const int shift = $SHIFT;
  $TYPE chains[OWN_ROWS * OWN_COLUMNS];
#pragma unroll
  for (int chain = 0; chain < OWN_ROWS * OWN_COLUMNS; ++chain) chains[chain] = 0;
#pragma unroll 1
  for (int turn = $FIRST; turn < $END; ++turn) {
    AWAIT_BATCHES_BUT(STAGES - 2);
    BARRIER();
    if (fetches) {
      const int fetched = turn + STAGES - 1;
      $FETCH
      END_BATCH_OF_COPIES();
    }
    const unsigned turn_in_pass = (unsigned)(turn - $FIRST) % $TURNS_IN_PASS;
    const bool is_last = turn_in_pass == $TURNS_IN_PASS - 1;
    if (thread == worker) {
      const SHARED $TYPE* a_lines;
      {
        const int m = own_row, k = turn_in_pass * DEPTH;
        a_lines = &$FIRST_TERM;
      }
      const SHARED $TYPE* const b_lines = (SHARED $TYPE*)(ring + (unsigned)turn % STAGES * STAGE) +
                                          shift + own_column * COLUMN_STEP;
      const int quads = ($TERMS % DEPTH != 0 && is_last ? $TERMS % DEPTH : DEPTH) / 4 * 4;
#pragma unroll $UNROLL
      for (int k = 0; k < quads; k += 4) {
        $TYPE a[4 * OWN_ROWS], b[4 * OWN_COLUMNS];
#pragma unroll
        for (int row = 0; row < OWN_ROWS; ++row) {
          LOAD4(SHARED, $TYPE, a + 4 * row, a_lines + row * DOWN * $A_LINE + k);
        }
#pragma unroll
        for (int column = 0; column < OWN_COLUMNS; column += RUN) {
#if $ALONG_K && !$SHIFTED
          LOAD4(SHARED, $TYPE, b + 4 * column,
                b_lines + column * ACROSS * $STAGE_LINE + (k ^ (own_column & $SWIZZLE) * 4));
#else
#pragma unroll
          for (int term = 0; term < 4; ++term) {
            LOAD$RUN(SHARED, $TYPE, b + term * OWN_COLUMNS + column,
                     b_lines + k * TERM_STEP + term * TERM_STEP + column * ACROSS * COLUMN_STEP);
          }
#endif
        }
#pragma unroll
        for (int step = 0; step < 4 * OWN_ROWS * OWN_COLUMNS; ++step) {
          const int term = step / (OWN_ROWS * OWN_COLUMNS), chain = step % (OWN_ROWS * OWN_COLUMNS);
          const int column = chain % OWN_COLUMNS;
          chains[chain] = $FMA(a[chain / OWN_COLUMNS * 4 + term],
                               b[$ALONG_K && !$SHIFTED ? 4 * column + term : term * OWN_COLUMNS + column],
                               chains[chain]);
        }
      }
      if ($TERMS % 4 != 0 && is_last) {
#pragma unroll 1
        for (int k = quads; k < $TERMS % DEPTH; ++k) {
#pragma unroll
          for (int chain = 0; chain < OWN_ROWS * OWN_COLUMNS; ++chain) {
            const int column = chain % OWN_COLUMNS / RUN * RUN * ACROSS + chain % RUN;
            chains[chain] = $FMA(a_lines[chain / OWN_COLUMNS * DOWN * $A_LINE + k],
                                 b_lines[k * TERM_STEP + column * COLUMN_STEP],
                                 chains[chain]);
          }
        }
      }
      if (is_last || ($BLOCKS > 1 && (turn_in_pass + 1) % TURNS_IN_BLOCK == 0)) {
        const int k = turn_in_pass / TURNS_IN_BLOCK;
        const int first_column = (unsigned)(turn - $FIRST) / $TURNS_IN_PASS * $COLUMNS + own_column;
#pragma unroll
        for (int chain = 0; chain < OWN_ROWS * OWN_COLUMNS; ++chain) {
          const int m = own_row + chain / OWN_COLUMNS * DOWN;
          const int n = first_column + chain % OWN_COLUMNS / RUN * RUN * ACROSS + chain % RUN;
          if ($WIDTH % $COLUMNS == 0 || n < $WIDTH) $RESULT = chains[chain];
          chains[chain] = 0;
        }
      }
    }
  }
}
