// Adds one step's DEPTH terms to a worker's chains.
#pragma unroll $UNROLL
for (int deep = 0; deep < DEPTH; ++deep) {
  $TYPE a[OWN_ROWS], b[OWN_COLUMNS];
#pragma unroll
  for (int row = 0; row < OWN_ROWS; row += ROW_RUN) {
    LOAD$ROW_RUN(SHARED, $TYPE, a + row, a_tile + deep * A_LINE + row * DOWN);
  }
#pragma unroll
  for (int column = 0; column < OWN_COLUMNS; column += COLUMN_RUN) {
    LOAD$COLUMN_RUN(SHARED, $TYPE, b + column, b_tile + deep * B_LINE + column * ACROSS);
  }
#pragma unroll
  for (int turn = 0; turn < OWN_ROWS * OWN_COLUMNS; ++turn) {
    // To and fro, so that each fma has a factor in common with the one before.
    const int chain = turn / OWN_COLUMNS % 2 == 0 ? turn : turn ^ (OWN_COLUMNS - 1);
    chains[chain] = $FMA(a[chain / OWN_COLUMNS], b[chain % OWN_COLUMNS ^ SWAP], chains[chain]);
  }
}
