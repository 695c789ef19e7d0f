// One pass of a blocked substitution. Each work-group finds the pass's SIDE rows of the result for
// itself, in COLUMNS columns, and takes their products out of its share of the rows below. What is
// left of those lies apart from the result.
enum { SIDE = $SIDE, LINE = SIDE + 1, COLUMNS = $COLUMNS };
const index_t first_row = (index_t)$PASS * SIDE;
const index_t share = group % $SHARES;
const index_t first_column = group / $SHARES % $COLUMN_TILES * COLUMNS;
index_t point = group / $SHARES / $COLUMN_TILES;
$LOCATE

SHARED $TYPE* const triangle = (SHARED $TYPE*)pool;
SHARED $TYPE* const found = triangle + SIDE * LINE;
const index_t first_below = first_row + SIDE + share * $THREADS;
const int pivots = share == 0 || first_below < $SIZE ? LEAST(SIDE, $SIZE - first_row) : 0;
const bool sweeps = $SIZE > SIDE && first_below + thread < $SIZE;
const index_t row_below = GUARDED(first_below + thread, $SIZE - 1);
const index_t first_term = GUARDED(first_row, $SIZE - SIDE);

// Asked for now, these arrive while the triangle is solved.
$TYPE factors[SIDE], below[COLUMNS];
if (sweeps) {
  const index_t m = row_below;
#pragma unroll
  for (int term = 0; term < SIDE; ++term) {
    const index_t k = first_term + term;
    factors[term] = $TRIANGLE;
  }
#pragma unroll
  for (int column = 0; column < COLUMNS; ++column) {
    const index_t n = LEAST(first_column + column, $WIDTH - 1);
    below[column] = $PASS == 0 ? $GIVEN : $REST;
  }
}
// A thread asks for its whole share of the triangle before it waits for any.
enum { OWN = (SIDE * SIDE + $THREADS - 1) / $THREADS };
$TYPE entries[OWN];
#pragma unroll $UNROLL
for (int own = 0; own < OWN; ++own) {
  const int place = own * $THREADS + thread;
  const index_t m = LEAST(first_row + place / SIDE, $SIZE - 1);
  const index_t k = LEAST(first_row + place % SIDE, m);
  entries[own] = $TRIANGLE;
}
#pragma unroll $UNROLL
for (int own = 0; own < OWN; ++own) {
  const int place = own * $THREADS + thread;
  if (place < SIDE * SIDE) triangle[place / SIDE * LINE + place % SIDE] = entries[own];
}
const int row = thread / COLUMNS;
const bool solves = row < pivots;
const int own_row = GUARDED(row, LEAST(SIDE, $SIZE - first_row) - 1);
$TYPE rest = 0;
if (solves) {
  const index_t m = first_row + own_row;
  const index_t n = LEAST(first_column + thread % COLUMNS, $WIDTH - 1);
  rest = $PASS == 0 ? $GIVEN : $REST;
}
BARRIER();

const $TYPE divisor = solves ? triangle[own_row * LINE + own_row] : 1;
#pragma unroll $UNROLL
for (int pivot = 0; pivot < pivots; ++pivot) {
  const $TYPE factor = solves ? triangle[own_row * LINE + pivot] : 0;
  if (row == pivot) found[thread] = $DIVIDE(rest, divisor);
  BARRIER();
  rest = $FMA(-factor, found[pivot * COLUMNS + thread % COLUMNS], rest);
}

if (solves && share == 0) {
  const index_t m = first_row + row;
  const index_t n = first_column + thread % COLUMNS;
  if (n < $WIDTH) $RESULT = found[thread];
}
if (sweeps) {
  const index_t m = first_below + thread;
#pragma unroll
  for (int column = 0; column < COLUMNS; ++column) {
    const index_t n = first_column + column;
#pragma unroll $UNROLL
    for (int term = 0; term < SIDE; ++term) {
      below[column] = $FMA(-factors[term], found[term * COLUMNS + column], below[column]);
    }
    if (n < $WIDTH) $REST = below[column];
  }
}
