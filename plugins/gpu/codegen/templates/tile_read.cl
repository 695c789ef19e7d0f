// Reads a worker's terms at `deep` of the current stage, a turn before they are due.
#pragma unroll
for (int row = 0; row < OWN_ROWS; row += ROW_RUN) {
  LOAD$ROW_RUN(SHARED, $TYPE, next_a + row, a_tile + deep * A_LINE + row * DOWN);
}
#pragma unroll
for (int column = 0; column < OWN_COLUMNS; column += COLUMN_RUN) {
  LOAD$COLUMN_RUN(SHARED, $TYPE, next_b + column, b_tile + deep * B_LINE + column * ACROSS);
}
