// A work-group takes ROWS rows through all of a loop's instructions, wave after wave. The weights of
// its GEMMs pass through a ring of stages, a few turns ahead of their use, whichever GEMM that is in.
// The last FETCHERS threads copy them, and run no chains.
enum {
  ROWS = $ROWS,
  ROW_TILES = ($ALL_ROWS + ROWS - 1) / ROWS,
  STAGES = $STAGES,
  STAGE = $STAGE_WORDS,
  FETCHERS = $FETCHERS
};
const bool fetches = thread >= $THREADS - FETCHERS;
const int fetcher = thread % FETCHERS;
const index_t $ROW = group % ROW_TILES * ROWS;
const int last_row = LEAST($ALL_ROWS - $ROW, ROWS) - 1;
index_t point = group / ROW_TILES;
$LOCATE
$POINTERS
SHARED int* const ring = pool + $RING;
#pragma unroll 1
for (int fetched = 0; fetches && fetched < STAGES - 1; ++fetched) {
  $FETCH
  END_BATCH_OF_COPIES();
}
$WAVES
