// One pass of a blocked Cholesky factorization. It takes the products of the panel before out of
// every tile that is left, and finishes the tiles of its own panel. Each of those has a work-group,
// which factors the tile on the diagonal for itself, so that none waits for another. What is left
// of the diagonal tiles lies apart from the result, where no finished one can overwrite it.
enum { SIDE = $SIDE, LINE = SIDE + 1, APART = $THREADS / SIDE, OWN = SIDE / APART, TILES = $TILES };
const int panel = $PASS;
const int worker = group % (TILES + $SWEEPERS);
index_t point = group / (TILES + $SWEEPERS);
$LOCATE

SHARED $TYPE* const row_factors = (SHARED $TYPE*)pool;
SHARED $TYPE* const column_factors = row_factors + SIDE * LINE;
// Two columns each, used in turn: the diagonal tile's rows, then the work-group's own.
SHARED $TYPE* const rests = column_factors + SIDE * LINE;
SHARED $TYPE* const quotients = rests + 4 * SIDE;
const int column = thread % SIDE;
const int top = thread / SIDE;

const bool finishes = worker < TILES;
const int left = TILES - 1 - panel;
const int jobs = finishes ? LEAST(worker, left) + 1 : panel > 0 ? left * (left + 1) / 2 : 0;
#pragma unroll 1
for (int job = finishes ? worker : worker - TILES; job < jobs; job += $SWEEPERS) {
  // The tiles right of the panel are numbered row by row.
  int down = (int)((square_root_f32(8.0f * job + 1) - 1) * 0.5f);
  down += ((down + 1) * (down + 2) / 2 <= job) - (down * (down + 1) / 2 > job);
  const index_t first_row = (finishes ? panel + job : panel + 1 + down) * SIDE;
  const index_t first_column = (finishes ? panel : panel + 1 + job - down * (down + 1) / 2) * SIDE;

  // Places past the edge repeat the last one, and nothing inside depends on them.
  $TYPE tile[OWN], diagonal[OWN];
#pragma unroll
  for (int own = 0; own < OWN; ++own) {
    const int row = top + own * APART;
    const index_t tile_row = LEAST(first_row + row, $SIZE - 1);
    const index_t diagonal_row = LEAST(first_column + row, $SIZE - 1);
    index_t m = tile_row;
    index_t n = LEAST(first_column + column, $SIZE - 1);
    tile[own] = panel < 2 ? $GIVEN : first_row == first_column ? $DIAGONAL_REST : $RESULT;
    m = diagonal_row;
    diagonal[own] = !finishes ? 0 : panel < 2 ? $GIVEN : $DIAGONAL_REST;
    n = LEAST(GREATEST(panel - 1, 0) * SIDE + column, $SIZE - 1);
    if (panel > 0) column_factors[row * LINE + column] = $RESULT;
    m = tile_row;
    if (panel > 0) row_factors[row * LINE + column] = $RESULT;
  }
  BARRIER();
  if (panel > 0) {
#pragma unroll $UNROLL
    for (int k = 0; k < SIDE; ++k) {
      const $TYPE factor = column_factors[column * LINE + k];
#pragma unroll
      for (int own = 0; own < OWN; ++own) {
        const int place = (top + own * APART) * LINE + k;
        tile[own] = $FMA(-row_factors[place], factor, tile[own]);
        if (finishes) diagonal[own] = $FMA(-column_factors[place], factor, diagonal[own]);
      }
    }
  }

  // A pivot's root and divisions must wait for those of the one before, so that path is kept short:
  // a thread for each row takes the last product out of the pivot's column for itself, while the
  // other columns catch up. The first and the last turn do only that catching up.
  const int pivots = finishes ? LEAST(SIDE, $SIZE - first_column) : -2;
  $TYPE quotient = 0;
#pragma unroll $TURNS_TOGETHER
  for (int pivot = -1; pivot <= pivots; ++pivot) {
    const int now = (pivot & 1) * 2 * SIDE, before = 2 * SIDE - now;
    const int at_pivot = before + (pivot & (SIDE - 1)), at_thread = before + thread % (2 * SIDE);
    if (thread < 2 * SIDE && pivot >= 0 && pivot < pivots) {
      $TYPE square = rests[at_pivot], rest = rests[at_thread];
      if (pivot > 0) {
        const $TYPE factor = quotients[at_pivot];
        square = $FMA(-factor, factor, square);
        rest = $FMA(-quotient, factor, rest);
      }
      const $TYPE root = square > 0 ? $ROOT(square) : $NOT_A_NUMBER;
      // Rows above the pivot are of no use, and odd values would send a divide down its slow path.
      const bool matters = thread % SIDE >= pivot || (thread >= SIDE && job > 0);
      quotient = $DIVIDE(matters ? rest : root, root);
      quotients[now + thread] = thread == SIDE + pivot && job == 0 ? root : quotient;
    }
    if (pivot > 0) {
      const $TYPE factor = quotients[before + column];
#pragma unroll
      for (int own = 0; own < OWN; ++own) {
        const int row = before + top + own * APART;
        const $TYPE found = quotients[SIDE + row];
        diagonal[own] = $FMA(-quotients[row], factor, diagonal[own]);
        if (column == pivot - 1) tile[own] = found;
        if (column >= pivot) tile[own] = $FMA(-found, factor, tile[own]);
      }
    }
    if (column == pivot + 1) {
#pragma unroll
      for (int own = 0; own < OWN; ++own) {
        rests[now + top + own * APART] = diagonal[own];
        rests[now + SIDE + top + own * APART] = tile[own];
      }
    }
    BARRIER();
  }

#pragma unroll
  for (int own = 0; own < OWN; ++own) {
    const index_t m = first_row + top + own * APART;
    const index_t n = first_column + column;
    if (m >= $SIZE || n >= $SIZE) continue;
    if (!finishes && first_row == first_column) {
      $DIAGONAL_REST = tile[own];
    } else {
      $RESULT = tile[own];
    }
  }
  BARRIER();
}
