// A left-looking Cholesky factorization in one launch. A work-group has one tile, and takes the
// products of the tiles on its left out of it as those are finished. It factors the tile on the
// diagonal for itself, which saves a wait in each panel.
//
// Tiles are dealt out by tickets, column after column, so a work-group only waits for some that
// have started. Tickets and flags start at -1.
enum { SIDE = 32, LINE = SIDE + 2, TILES = ($SIZE + SIDE - 1) / SIDE, LAST = $SIZE - 1 };
// The diagonal tile's rows, then the work-group's own.
$TYPE* const lines = ($TYPE*)pool;
// Two columns of those rows, used in turn.
$TYPE* const quotients = lines + 2 * SIDE * LINE;
int* const news = (int*)(quotients + 4 * SIDE);
if (thread == 0) news[2] = atomicAdd($FLAGS, 1) + 1;
BARRIER();
index_t point = news[2] % $MATRICES;
// For each row of tiles: the last panel that it has finished, and whether its diagonal tile is stored.
// Many poll them, so each row has a cache line of its own.
int* const finished = $FLAGS + 2 + point * TILES * SIDE;
int* const is_stored = finished + 1;
$LOCATE
int own_panel = 0, below = news[2] / $MATRICES;
for (; below >= TILES - own_panel; ++own_panel) below -= TILES - own_panel;
const index_t first_column = own_panel * SIDE, first_row = first_column + below * SIDE;

// Places past the edge repeat the last one, and nothing inside depends on them.
const int top = thread / 16, left = thread % 16;
$TYPE tile[8], diagonal[8];
#pragma unroll
for (int own = 0; own < 8; ++own) {
  const index_t m = LEAST(first_row + top + own / 2 * 8, LAST);
  const index_t n = LEAST(first_column + left + own % 2 * 16, LAST);
  tile[own] = $GIVEN;
}

int known = -1;
const auto subtract_panel = [&](int panel, bool from_diagonal_too) {
  if (panel > known) {
    if (thread % 64 == 0) news[thread / 64] = await_flag(finished + (own_panel + thread / 64 * below) * SIDE, panel);
    BARRIER();
    known = LEAST(news[0], news[1]);
  }
  $TYPE fetched[16];
#pragma unroll
  for (int share = 0; share < 16; ++share) {
    const index_t m = LEAST((share < 8 ? first_column : first_row) + share % 8 * 4 + thread / SIDE, LAST);
    const index_t n = panel * SIDE + thread % SIDE;
    fetched[share] = __ldcg(&$RESULT);
  }
#pragma unroll
  for (int share = 0; share < 16; ++share) {
    lines[(share * 4 + thread / SIDE) * LINE + thread % SIDE] = fetched[share];
  }
  BARRIER();
#pragma unroll 4
  for (int k = 0; k < SIDE; k += 2) {
    $TYPE a[2], b[2][2];
    LOAD2(SHARED, $TYPE, b[0], lines + left * LINE + k);
    LOAD2(SHARED, $TYPE, b[1], lines + (left + 16) * LINE + k);
    const auto subtract = [&]($TYPE* chains, int first_line) {
#pragma unroll
      for (int own = 0; own < 8; ++own) {
        if (own % 2 == 0) LOAD2(SHARED, $TYPE, a, lines + (first_line + top + own * 4) * LINE + k);
        chains[own] = $FMA(-a[1], b[own % 2][1], $FMA(-a[0], b[own % 2][0], chains[own]));
      }
    };
    subtract(tile, SIDE);
    if (from_diagonal_too) subtract(diagonal, 0);
  }
  BARRIER();
};

#pragma unroll 1
for (int panel = 0; panel < own_panel - 1; ++panel) subtract_panel(panel, false);
// The diagonal tile is passed on a panel early, while there is time to spare.
if (below > 0) {
  if (thread == 0) await_flag(is_stored + own_panel * SIDE, 0);
  BARRIER();
}
#pragma unroll
for (int own = 0; own < 8; ++own) {
  const index_t m = first_column + top + own / 2 * 8, n = left + own % 2 * 16;
  diagonal[own] = below > 0 ? __ldcg(&$REST) : $REST = tile[own];
}
if (below == 0) raise_flag(is_stored + own_panel * SIDE, 0);
if (own_panel > 0) subtract_panel(own_panel - 1, true);
#pragma unroll
for (int own = 0; own < 8; ++own) {
  $TYPE* const place = lines + (top + own / 2 * 8) * LINE + left + own % 2 * 16;
  place[0] = diagonal[own];
  place[SIDE * LINE] = tile[own];
}
BARRIER();

// A pivot's root and divisions must wait for those of the one before, so each row has a thread that
// does little else. A second one has the row's later columns, and stays a pivot behind.
const int row = thread % (2 * SIDE);
const index_t m = row < SIDE ? first_column + row : first_row + row - SIDE;
const bool stores = m <= LAST && (row >= SIDE) == (below > 0);
$TYPE later[SIDE - 2], quotient = 0;
#pragma unroll
for (int column = 0; column < SIDE - 2; ++column) later[column] = lines[row * LINE + column + 2];
#pragma unroll 1
for (int pivot = 0; pivot < LEAST(SIDE, $SIZE - first_column); ++pivot) {
  const $TYPE* const before = quotients + (~pivot & 1) * 2 * SIDE;
  if (thread < 2 * SIDE) {
    $TYPE square = lines[pivot * LINE + pivot], rest = lines[row * LINE + pivot];
    if (pivot > 0) {
      square = $FMA(-before[pivot], before[pivot], square);
      rest = $FMA(-quotient, before[pivot], rest);
    }
    // Odd values in the rows that are of no use would send a divide down its slow path.
    const bool matters = m <= LAST && (row < SIDE ? row > pivot : below > 0);
    if (!matters) rest = 1;
    $TYPE root;
    if (!try_root_and_quotient(square, rest, root, quotient)) {
      root = square > 0 ? $ROOT(square) : $NOT_A_NUMBER;
      quotient = $DIVIDE(rest, root);
    }
    quotients[(pivot & 1) * 2 * SIDE + row] = quotient;
    const index_t n = first_column + pivot;
    if (stores && row >= pivot) $RESULT = row == pivot ? root : quotient;
  } else if (pivot > 0) {
    const $TYPE next = $FMA(-before[row], before[pivot + 1], later[0]);
#pragma unroll
    for (int column = 1; column < SIDE - 2; ++column) {
      later[column - 1] = $FMA(-before[row], before[pivot + 1 + column], later[column]);
    }
    lines[row * LINE + pivot + 1] = next;
  }
  BARRIER();
}
if (below > 0) raise_flag(finished + (own_panel + below) * SIDE, own_panel);
