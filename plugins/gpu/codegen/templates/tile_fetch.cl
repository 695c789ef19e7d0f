// Reads this thread's share of one operand's tile for `fetch_step` into registers. Places past an edge repeat
// the last one, and their results are dropped. Terms past a block's end are padded so that their
// products are -0, which changes no sum.
#pragma unroll
for (int share = 0; share < $SHARES; ++share) {
  const int piece = worker + share * WORKERS;
  const int across = $ALONG_K ? piece / (DEPTH / $WIDTH) : piece % ($SIDE / $WIDTH) * $WIDTH;
  const int deep = $ALONG_K ? piece % (DEPTH / $WIDTH) * $WIDTH : piece / ($SIDE / $WIDTH);
  const index_t wanted = $CORNER + across;
  const index_t $AXIS = $EXTENT % $SIDE == 0 ? wanted : LEAST(wanted, $LAST);
  const index_t block_start = slice_start + (index_t)(fetch_step / STEPS_IN_BLOCK) * $BLOCK;
  const index_t term = deep + ($BLOCK % DEPTH == 0 ? slice_start + (index_t)fetch_step * DEPTH
                                                   : block_start + fetch_step % STEPS_IN_BLOCK * DEPTH);
  const index_t k = $RAGGED ? GUARDED(term, $TERMS - ($ALONG_K ? $WIDTH : 1)) : term;
  if (!$RAGGED || (term < $TERMS && ($BLOCK % DEPTH == 0 || term < block_start + $BLOCK))) {
    LOAD$WIDTH(GLOBAL, $TYPE, $FETCHED + share * $WIDTH, &$ELEMENT);
  } else {
#pragma unroll
    for (int lane = 0; lane < $WIDTH; ++lane) $FETCHED[share * $WIDTH + lane] = $PADDING;
  }
}
