// A substitution for one column, in one launch. A warp has SIDE rows, and takes the products of the
// results above out of them as those arrive in a mailbox, like that of scan_exchange.cu. Rows are
// dealt out by tickets, as in cholesky_dataflow.cu.
enum { SIDE = 32, TILES = ($SIZE + SIDE - 1) / SIDE };
const int ticket = __shfl_sync(~0u, thread == 0 ? atomicAdd($FLAGS, 1) + 1 : 0, 0);
const index_t first_row = ticket / $MATRICES * SIDE;
index_t point = ticket % $MATRICES;
$TYPE* const mailbox = ($TYPE*)($FLAGS + 2) + point * TILES * SIDE + thread;
$LOCATE
const index_t m = LEAST(first_row + thread, $SIZE - 1), n = 0;
const auto triangle = [&](index_t k) { return $TRIANGLE; };

const $TYPE divisor = triangle(m);
$TYPE rest = $GIVEN, own_factors[SIDE];
#pragma unroll
for (int term = 0; term < SIDE; ++term) own_factors[term] = triangle(LEAST(first_row + term, m));
#pragma unroll 1
for (index_t first = 0; first < first_row; first += SIDE) {
  $TYPE factors[SIDE];
#pragma unroll
  for (int term = 0; term < SIDE; ++term) factors[term] = triangle(first + term);
  const $TYPE found = receive(mailbox + first);
#pragma unroll
  for (int term = 0; term < SIDE; ++term) rest = $FMA(-factors[term], __shfl_sync(~0u, found, term), rest);
}
$TYPE result = 0;
#pragma unroll
for (int pivot = 0; pivot < SIDE; ++pivot) {
  // Odd values in the other rows would send a divide down its slow path.
  const $TYPE found = $DIVIDE(thread == pivot ? rest : divisor, divisor);
  if (thread == pivot) result = found;
  rest = $FMA(-own_factors[pivot], __shfl_sync(~0u, found, pivot), rest);
}
send(mailbox + first_row, result);
if (first_row + thread < $SIZE) $RESULT = result;
