// One GEMM of a row tile, DEPTH terms in a turn. A worker keeps OWN_ROWS x OWN_COLUMNS chains, and
// leaves them in shared memory at the end of each block.
{
  enum {
    DEPTH = $DEPTH,
    OWN_ROWS = $OWN_ROWS,
    OWN_COLUMNS = $OWN_COLUMNS,
    // A worker's first columns lie in quads, and the others in runs of $RUN.
    IN_QUADS = $ALONG_K ? 0 : OWN_COLUMNS / 4 * 4,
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
  const int across = square % (ACROSS / SQUARE) * SQUARE + (worker & (SQUARE - 1));
  const int own_row = square / (ACROSS / SQUARE) * SQUARE + (worker >> 1 & (SQUARE - 1));
  const int turn_of_quads = (across & $SWIZZLE) * 4;
  int columns[OWN_COLUMNS];
#pragma unroll
  for (int column = 0; column < OWN_COLUMNS; ++column) {
    const int run = column < IN_QUADS ? 4 : RUN;
    columns[column] = (column / run * ACROSS + across) * run + column % run;
  }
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
      const SHARED $TYPE* const b_lines = (SHARED $TYPE*)(ring + (unsigned)turn % STAGES * STAGE);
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
#if $ALONG_K
          LOAD4(SHARED, $TYPE, b + 4 * column, b_lines + columns[column] * $STAGE_LINE + (k ^ turn_of_quads));
#else
#pragma unroll
          for (int term = 0; term < 4; ++term) {
            const SHARED $TYPE* const run = b_lines + columns[column] + k * TERM_STEP + term * TERM_STEP;
            if (column >= IN_QUADS) {
              LOAD$RUN(SHARED, $TYPE, b + term * OWN_COLUMNS + column, run);
            } else if (column % 4 == 0) {
              LOAD4(SHARED, $TYPE, b + term * OWN_COLUMNS + column, run);
            }
          }
#endif
        }
#pragma unroll
        for (int step = 0; step < 4 * OWN_ROWS * OWN_COLUMNS; ++step) {
          const int term = step / (OWN_ROWS * OWN_COLUMNS), chain = step % (OWN_ROWS * OWN_COLUMNS);
          const int column = chain % OWN_COLUMNS;
          chains[chain] = $FMA(a[chain / OWN_COLUMNS * 4 + term],
                               b[$ALONG_K ? 4 * column + term : term * OWN_COLUMNS + column],
                               chains[chain]);
        }
      }
      if ($TERMS % 4 != 0 && is_last) {
#pragma unroll 1
        for (int k = quads; k < $TERMS % DEPTH; ++k) {
#pragma unroll
          for (int chain = 0; chain < OWN_ROWS * OWN_COLUMNS; ++chain) {
            chains[chain] = $FMA(a_lines[chain / OWN_COLUMNS * DOWN * $A_LINE + k],
                                 b_lines[(k ^ turn_of_quads) * TERM_STEP + columns[chain % OWN_COLUMNS] * COLUMN_STEP],
                                 chains[chain]);
          }
        }
      }
      if (is_last || ($BLOCKS > 1 && (turn_in_pass + 1) % TURNS_IN_BLOCK == 0)) {
        const int k = turn_in_pass / TURNS_IN_BLOCK;
        const int first_column = (unsigned)(turn - $FIRST) / $TURNS_IN_PASS * $COLUMNS;
#pragma unroll
        for (int chain = 0; chain < OWN_ROWS * OWN_COLUMNS; ++chain) {
          const int column = chain % OWN_COLUMNS;
          const int m = own_row + chain / OWN_COLUMNS * DOWN, n = first_column + columns[column];
          // A line of results has room for whole quads.
          if ($WIDTH % $COLUMNS == 0 || n < $WIDTH) {
            if (column >= IN_QUADS) {
              $RESULT = chains[chain];
            } else if (column % 4 == 0) {
              STORE4(SHARED, $TYPE, &$RESULT, chains + chain);
            }
          }
        }
#pragma unroll
        for (int chain = 0; chain < OWN_ROWS * OWN_COLUMNS; ++chain) chains[chain] = 0;
      }
    }
  }
}
