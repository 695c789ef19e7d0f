// Brings a scan's weights on chip, a line for each unit. Neighbouring terms swap places, so that an
// fma finds its two factors in different banks of registers.
#if $HOLDS_WEIGHTS
$TYPE weights[OWN_UNITS][PADDED];
#pragma unroll
for (int own = 0; own < OWN_UNITS; ++own) {
  const index_t column = LEAST(first_unit + own_unit + own * ACROSS, $TERMS - 1);
  const GLOBAL $TYPE* const line = $FIRST_WEIGHT + column * $UNIT_STRIDE;
#pragma unroll $UNROLL
  for (int k = 0; k < PADDED; ++k) {
    weights[own][k ^ 1] = k < $TERMS ? line[(index_t)GUARDED(k, $TERMS - 1) * $TERM_STRIDE] : 0;
  }
}
#else
SHARED $TYPE* const weights = results + $PRODUCTS * $BLOCKS * POINTS;
#pragma unroll
for (int product = 0; product < $PRODUCTS; ++product) {
  const bool runs_along_k = $TERM_STRIDE == 1;
#pragma unroll $UNROLL
  for (int number = thread; number < UNITS * PADDED; number += $THREADS) {
    const int own = runs_along_k ? number / PADDED : number % UNITS;
    const int k = runs_along_k ? number % PADDED : number / UNITS;
    const index_t column = LEAST(first_unit + own, $TERMS - 1);
    const $TYPE weight =
        $FIRST_WEIGHT[column * $UNIT_STRIDE + (index_t)LEAST(k, $TERMS - 1) * $TERM_STRIDE];
    weights[(product * UNITS + own) * LINE + (k ^ 1)] = k < $TERMS ? weight : 0;
  }
}
#endif
