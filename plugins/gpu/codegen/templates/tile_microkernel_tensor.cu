// tile_microkernel.cl on the f64 tensor cores. A warp covers a patch of 8 x 4 workers, each with runs of
// 2 rows and 4 columns. The instruction wants its terms spread over the threads of a patch's row,
// and b's columns over those of a patch's column; even and odd columns take one instruction each.
const int term = worker % 4;
const double* const a_terms = a_tile + term * A_LINE;
const double* const b_terms = b_tile + term * B_LINE - 4 * term + worker / 4 % 8 * 2;
#pragma unroll
for (int deep = 0; deep < DEPTH; deep += 8) {
  double a[OWN_ROWS / 2][4];
#pragma unroll
  for (int row = 0; row < OWN_ROWS; row += 2) {
    LOAD2(SHARED, double, a[row / 2], a_terms + deep * A_LINE + row * DOWN);
    LOAD2(SHARED, double, a[row / 2] + 2, a_terms + (deep + 4) * A_LINE + row * DOWN);
  }
#pragma unroll
  for (int column = 0; column < OWN_COLUMNS; column += 4) {
    double early[2], late[2];
    LOAD2(SHARED, double, early, b_terms + deep * B_LINE + column * ACROSS);
    LOAD2(SHARED, double, late, b_terms + (deep + 4) * B_LINE + column * ACROSS);
#pragma unroll
    for (int row = 0; row < OWN_ROWS; row += 2) {
#pragma unroll
      for (int odd = 0; odd < 2; ++odd) {
        double* const corner = chains + row * OWN_COLUMNS + column + odd;
        TENSOR_FMA(a[row / 2], early[odd], late[odd], corner[0], corner[2], corner[OWN_COLUMNS],
                   corner[OWN_COLUMNS + 2]);
      }
    }
  }
}
