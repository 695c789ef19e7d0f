// 4 x 4 results of a product, four terms at a time. Four neighbouring threads form a square where
// they can: shared memory serves two that read the same quad at once.
enum { SQUARE = $ACROSS % 2 == 0 && $DOWN % 2 == 0 ? 2 : 1 };
const unsigned_index_t square = (unsigned_index_t)point / (SQUARE * SQUARE);
const index_t across = square % ($ACROSS / SQUARE) * SQUARE + (point & (SQUARE - 1));
const index_t down = square / ($ACROSS / SQUARE) % ($DOWN / SQUARE) * SQUARE + (point >> 1 & (SQUARE - 1));
point = (unsigned_index_t)point / ($ACROSS * $DOWN);
$LOCATE
// Asked for now, these arrive while the sums run.
$LOADS
$TYPE chains[16];
#pragma unroll
for (int chain = 0; chain < 16; ++chain) chains[chain] = 0;
#pragma unroll $UNROLL
for (int first_term = 0; first_term < $TERMS; first_term += 4) {
  const int terms = $TERMS % 4 == 0 ? 4 : LEAST(4, $TERMS - first_term);
  $TYPE a[4][4], b[4][4];
  $READ
#pragma unroll
  for (int term = 0; term < 4; ++term) {
    if (term >= terms) break;
#pragma unroll
    for (int chain = 0; chain < 16; ++chain) {
      chains[chain] = $FMA(a[term][chain / 4], b[term][chain % 4], chains[chain]);
    }
  }
}
$FINISH
