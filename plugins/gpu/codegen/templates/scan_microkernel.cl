// Runs a worker's chains of one step of a scan. It reads each quad of terms a turn before it is due.
const SHARED $TYPE* const a_lines = vectors + ($VECTOR * ROWS + own_row) * LINE + first_term;
SHARED $TYPE* const own_results = results + own_chain * POINTS + own_row * UNITS + own_unit;
$TYPE chains[OWN_ROWS][OWN_UNITS], a[OWN_ROWS][4], next_a[OWN_ROWS][4];
#pragma unroll
for (int down = 0; down < OWN_ROWS; ++down) {
  LOAD4(SHARED, $TYPE, next_a[down], a_lines + down * DOWN * LINE);
#pragma unroll
  for (int across = 0; across < OWN_UNITS; ++across) {
    chains[down][across] = $CONTINUES ? own_results[down * DOWN * UNITS + across * ACROSS] : 0;
  }
}
#if !$HOLDS_WEIGHTS
const SHARED $TYPE* const b_lines = weights + (product * UNITS + own_unit) * LINE + first_term;
$TYPE b[OWN_UNITS][4], next_b[OWN_UNITS][4];
#pragma unroll
for (int across = 0; across < OWN_UNITS; ++across) {
  LOAD4(SHARED, $TYPE, next_b[across], b_lines + across * ACROSS * LINE);
}
#endif
const int terms = $BLOCKS == 1 ? PADDED : $TERMS % $BLOCK == 0 ? $BLOCK : LEAST($BLOCK, PADDED - first_term);
#pragma unroll $UNROLL
for (int k = 0; k < terms; k += 4) {
#pragma unroll
  for (int down = 0; down < OWN_ROWS; ++down) {
#pragma unroll
    for (int term = 0; term < 4; ++term) a[down][term] = next_a[down][term];
    LOAD4(SHARED, $TYPE, next_a[down], a_lines + down * DOWN * LINE + k + 4);
  }
#if !$HOLDS_WEIGHTS
#pragma unroll
  for (int across = 0; across < OWN_UNITS; ++across) {
#pragma unroll
    for (int term = 0; term < 4; ++term) b[across][term] = next_b[across][term];
    LOAD4(SHARED, $TYPE, next_b[across], b_lines + across * ACROSS * LINE + k + 4);
  }
#endif
#pragma unroll
  for (int turn = 0; turn < 4 * OWN_ROWS * OWN_UNITS; ++turn) {
    const int term = turn / (OWN_ROWS * OWN_UNITS);
    const int down = turn / OWN_UNITS % OWN_ROWS, across = turn % OWN_UNITS;
#if $HOLDS_WEIGHTS
    const $TYPE weight = weights[across][k + (term ^ 1)];
#else
    const $TYPE weight = b[across][term ^ 1];
#endif
    chains[down][across] = $FMA(a[down][term], weight, chains[down][across]);
  }
}
#pragma unroll
for (int chain = 0; chain < OWN_ROWS * OWN_UNITS; ++chain) {
  const int down = chain / OWN_UNITS, across = chain % OWN_UNITS;
  own_results[down * DOWN * UNITS + across * ACROSS] = chains[down][across];
}
