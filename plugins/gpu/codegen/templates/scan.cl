// A work-group takes UNITS units of ROWS rows through all steps of a recurrence. For the maps, a
// thread has one point. For the products, a worker has OWN_ROWS x OWN_UNITS chains of one block of
// one product. Vectors, the chains' starts and their results pass through shared memory.
enum {
  ROWS = $ROWS,
  UNITS = $UNITS,
  POINTS = ROWS * UNITS,
  OWN_ROWS = $OWN_ROWS,
  OWN_UNITS = $OWN_UNITS,
  DOWN = ROWS / OWN_ROWS,
  ACROSS = UNITS / OWN_UNITS,
  WORKERS = $PRODUCTS * $BLOCKS * DOWN * ACROSS,
  PADDED = ($TERMS + 3) / 4 * 4,
  LINE = $LINE,
  ROW_TILES = ($ALL_ROWS + ROWS - 1) / ROWS,
  // Shared memory serves a quad to two threads at once if they lie in one square of four.
  SQUARE = DOWN % 2 == 0 && ACROSS % 2 == 0 ? 2 : 1
};
SHARED $TYPE* const vectors = KEPT_SHARED($TYPE, pool);
SHARED $TYPE* const results = vectors + $VECTORS * ROWS * LINE;
// Weights past the last term are +0, so these products are -0, which changes no sum.
const $TYPE padding = $NOTHING;
const index_t team = group / $PARTS;
const int first_unit = group % $PARTS * UNITS;

const int place = LEAST(thread, POINTS - 1);
const int unit = first_unit + place % UNITS;
const index_t n = LEAST(unit, $TERMS - 1);

const int worker = LEAST(GREATEST(thread - $FIRST_WORKER, 0), WORKERS - 1);
const int own_chain = worker / (DOWN * ACROSS);
const int product = own_chain / $BLOCKS;
const int first_term = own_chain % $BLOCKS * $BLOCK;
const int square = worker % (DOWN * ACROSS) / (SQUARE * SQUARE);
const int own_unit = square % (ACROSS / SQUARE) * SQUARE + (worker & (SQUARE - 1));
const int own_row = square / (ACROSS / SQUARE) * SQUARE + (worker >> 1 & (SQUARE - 1));

#if $PARTS > 1
enum { MAILBOX = $VECTORS * ROWS * PADDED };
$TYPE* const mailboxes = ($TYPE*)b$MAILBOXES + team * 3 * MAILBOX;
int exchanges = 0;  // Modulo 3
#endif
#if $TEAMS == $TILES
const index_t tile = team;
#else
#pragma unroll 1
for (index_t tile = team; tile < $TILES; tile += $TEAMS)
#endif
{
  const index_t row = tile % ROW_TILES * ROWS + place / UNITS;
  const index_t $ROW = LEAST(row, $ALL_ROWS - 1);
  index_t point = tile / ROW_TILES;
  $LOCATE
  const bool is_live = thread < POINTS && unit < $TERMS && row < $ALL_ROWS;
  $DECLARATIONS
  if (is_live) {
    $BEFORE_STEPS
  }
  $WEIGHTS
#pragma unroll 1
  for (index_t $STEP = 0; $STEP < $STEPS; ++$STEP) {
    if (is_live) {
      $BEFORE_PRODUCTS
    }
    $EXCHANGE
    BARRIER();
    $TIDY
    if (is_live) {
      $BESIDE_PRODUCTS
    }
    if (thread - $FIRST_WORKER == worker) {
      $MICROKERNEL
    }
    BARRIER();
    if (is_live) {
      $AFTER_PRODUCTS
    }
  }
}
