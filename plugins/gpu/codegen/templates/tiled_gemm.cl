// A matmul whose work-group computes one ROWS x COLUMNS tile of the result, DEPTH terms a step,
// through stages in shared memory, which each hold a tile of both operands. The group's threads form $SLICES
// slices, which take equal subtrees of the blocks. In a slice, each worker keeps OWN_ROWS x
// OWN_COLUMNS chains in registers, in runs of adjacent rows and columns.
enum {
  ROWS = $ROWS,
  COLUMNS = $COLUMNS,
  DEPTH = $DEPTH,
  OWN_ROWS = $OWN_ROWS,
  OWN_COLUMNS = $OWN_COLUMNS,
  CHAINS = OWN_ROWS * OWN_COLUMNS,
  ROW_RUN = $ROW_RUN,
  COLUMN_RUN = $COLUMN_RUN,
  DOWN = ROWS / OWN_ROWS,
  ACROSS = COLUMNS / OWN_COLUMNS,
  WORKERS = DOWN * ACROSS,
  A_LINE = ROWS + 4,
  B_LINE = COLUMNS + 4,
  STAGE = DEPTH * (A_LINE + B_LINE),
  STEPS_IN_BLOCK = ($BLOCK + DEPTH - 1) / DEPTH,
  // Neighbouring threads cover a patch this wide, so that they share reads of both operands.
  PATCH = $PATCH,
  // Chains and b's terms both lie in aligned runs of registers. With neighbouring columns swapped, an
  // fma finds the two in different banks.
  SWAP = $SWAPS,
  LANES = $LANES,
  PASS = DOWN * ROW_RUN * COLUMNS
};
const int slice = $SLICES == 1 ? 0 : thread / WORKERS;
const int worker = $SLICES == 1 ? thread : thread % WORKERS;
// Shared memory serves a quad to two threads at once if they lie in one square of four.
const int slot = !$SQUARES ? worker
                           : (worker & ~(2 * PATCH - 2)) | (worker & 2) * (PATCH / 2) |
                                 (worker & (2 * PATCH - 4)) >> 1;
const int own_row = slot / PATCH % DOWN * ROW_RUN;
const int own_column = (slot / PATCH / DOWN * PATCH + slot % PATCH) * COLUMN_RUN;
#if $LOWER
index_t first_column = group % $TILES * COLUMNS;
index_t first_row = 0;
// A row of tiles ends at the diagonal.
while (first_column >= LEAST(first_row + ROWS, $COLUMN_TILES * COLUMNS)) {
  first_column -= LEAST((first_row + ROWS + COLUMNS - 1) / COLUMNS, $COLUMN_TILES) * COLUMNS;
  first_row += ROWS;
}
#else
const index_t first_column = group % $COLUMN_TILES * COLUMNS;
const index_t first_row = group % $TILES / $COLUMN_TILES * ROWS;
#endif
index_t point = group / $TILES;
$LOCATE

SHARED $TYPE* const tiles = (SHARED $TYPE*)pool + slice * $STAGES * STAGE;
$TYPE chains[CHAINS];
$TYPE pending[$LEVELS + !$HOLDS_TREE][CHAINS] __attribute__((aligned(16)));
const index_t slice_start = (index_t)slice * $BLOCKS * $BLOCK;
// A slice rests through its steps past the last term.
const index_t own_terms = GREATEST(LEAST($TERMS - slice_start, (index_t)$BLOCKS * $BLOCK), 0);
const int own_steps =
    $RESTS ? own_terms / $BLOCK * STEPS_IN_BLOCK + (own_terms % $BLOCK + DEPTH - 1) / DEPTH : $STEPS;
int stage = 0;
#if $COPIES
$FETCH
const auto copy_tiles = [&](int step, int stage) {
  if (step < own_steps) copy_a(step, stage), copy_b(step, stage);
  END_BATCH_OF_COPIES();
};
#pragma unroll 1
for (int step = 0; step < $STAGES - 1; ++step) copy_tiles(step, step);
#else
$TYPE a_fetched[ROWS * DEPTH / WORKERS];
$TYPE b_fetched[COLUMNS * DEPTH / WORKERS];
#pragma unroll
for (int fetch_step = 0; fetch_step < LEAST(2, $STEPS); ++fetch_step) {
  $FETCH
  if (fetch_step == 0) {
    $DEPOSIT
  }
}
#endif

#if $PREFETCHES
// What the epilogue reads is called into the L2 cache now, a sector at a time.
for (int first_place = thread * 8; first_place < ROWS * COLUMNS; first_place += $THREADS * 8) {
  index_t $ROW = first_row + first_place / COLUMNS;
  index_t $COLUMN = first_column + first_place % COLUMNS;
  const bool inside = $INSIDE;
  $CLAMP
  if (inside) {
    $HINTS
  }
}
#endif

AWAIT_BATCHES_BUT($STAGES - 2);
BARRIER();
const SHARED $TYPE* a_tile = KEPT_SHARED($TYPE, tiles + own_row);
const SHARED $TYPE* b_tile = KEPT_SHARED($TYPE, tiles + DEPTH * A_LINE + own_column);
#if !$ON_TENSOR_CORES
$TYPE next_a[OWN_ROWS], next_b[OWN_COLUMNS];
const int deep = 0;
$READ
#endif
int step = 0;
#pragma unroll 1
for (int block = 0; block < $BLOCKS; ++block) {
  const bool block_exists = $SLICES == 1 || slice_start + (index_t)block * $BLOCK < $TERMS;
#pragma unroll
  for (int chain = 0; chain < CHAINS; ++chain) {
    const int row = chain / OWN_COLUMNS;
    const int column = chain % OWN_COLUMNS ^ SWAP;
    index_t $ROW = first_row + row / ROW_RUN * DOWN * ROW_RUN + own_row + row % ROW_RUN;
    index_t $COLUMN =
        first_column + column / COLUMN_RUN * ACROSS * COLUMN_RUN + own_column + column % COLUMN_RUN;
    const bool inside = $INSIDE;
    $CLAMP
    chains[chain] = !block_exists ? $NOTHING : $START;
  }

  const int block_end = LEAST((block + 1) * STEPS_IN_BLOCK, $STEPS);
#pragma unroll 1
  for (; step < block_end; ++step) {
#if $COPIES
    copy_tiles(step + $STAGES - 1, stage == 0 ? $STAGES - 1 : stage - 1);
#endif
    const bool works = !$RESTS || step < own_steps;
    if (works) {
#if $ON_TENSOR_CORES
      $PRODUCT
#else
#pragma unroll $UNROLL
      for (int deep = 1; deep < DEPTH; ++deep) $PRODUCT
#endif
    }
    const int move = stage == $STAGES - 1 ? 1 - $STAGES : 1;
    stage += move;
    a_tile += move * STAGE;
    b_tile += move * STAGE;
#if $COPIES
    AWAIT_BATCHES_BUT($STAGES - 2);
#else
    if (step + 1 < own_steps) {
      $DEPOSIT
    }
    // In front of the barrier, where no compiler can put it off until the values are needed.
    const int fetch_step = step + 2;
    if (fetch_step < own_steps) {
      $FETCH
    }
#endif
    BARRIER();
#if !$ON_TENSOR_CORES
    // The step's last terms hide the wait for the next step's first.
    if (works) $PRODUCT
#endif
  }

  // The tree over blocks, as in sum_blocks.cl.
#if $BLOCKS > 1 && $HOLDS_TREE
  bool is_pending = false;
#pragma unroll
  for (int level = 0; level < $LEVELS; ++level) {
    if (is_pending) break;
    if (block >> level & 1) {
#pragma unroll
      for (int chain = 0; chain < CHAINS; ++chain) chains[chain] = pending[level][chain] + chains[chain];
    } else if (block < $BLOCKS - 1) {
#pragma unroll
      for (int chain = 0; chain < CHAINS; ++chain) pending[level][chain] = chains[chain];
      is_pending = true;
    }
  }
#elif $BLOCKS > 1
  // A compiler that tries to hold these too runs short of registers, and then schedules the
  // microkernel badly. It can't without knowing the level.
  int level = KEPT(0);
#if $SHARES_TREE
  // Neighbouring threads have neighbouring runs of 16 bytes.
  enum { RUN = LEAST(16 / sizeof($TYPE), CHAINS) };
  SHARED $TYPE* const tree = (SHARED $TYPE*)pool + $TREE_OFFSET / sizeof($TYPE) + thread * RUN;
#define PENDING tree[(level * CHAINS + chain / RUN * RUN) * $THREADS + chain % RUN]
#else
#define PENDING pending[level][chain]
#endif
#pragma unroll 1
  for (int carry = block; carry & 1 || (carry && block == $BLOCKS - 1); carry >>= 1, ++level) {
    if (carry & 1) {
#pragma unroll
      for (int chain = 0; chain < CHAINS; ++chain) chains[chain] = PENDING + chains[chain];
    }
  }
  if (block < $BLOCKS - 1) {
#pragma unroll
    for (int chain = 0; chain < CHAINS; ++chain) PENDING = chains[chain];
  }
#undef PENDING
#endif
}

// The results pass through shared memory, a run of rows at a time, so that the fused instructions
// stand in the code once and neighbouring threads touch neighbouring elements.
BARRIER();
SHARED $TYPE* const results = (SHARED $TYPE*)pool;
#pragma unroll 1
for (int pass = 0; pass < OWN_ROWS / ROW_RUN; ++pass) {
#pragma unroll
  for (int chain = 0; chain < CHAINS; ++chain) {
    const int row = chain / OWN_COLUMNS;
    const int column = chain % OWN_COLUMNS;
    if (row / ROW_RUN != pass) continue;
    results[slice * PASS + (own_row + row % ROW_RUN) * COLUMNS +
            column / COLUMN_RUN * ACROSS * COLUMN_RUN + own_column + column % COLUMN_RUN] =
        chains[chain];
  }
  // A continued sum's result may overwrite the start that another thread read.
  FULL_BARRIER($THREADS);
#pragma unroll 1
  for (int first_place = thread; first_place < PASS / LANES; first_place += $THREADS * $TOGETHER) {
    $FINISH_PLACES
  }
  BARRIER();
}
