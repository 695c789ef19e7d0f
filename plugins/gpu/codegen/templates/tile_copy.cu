// Starts this thread's share of copying one operand's tile for `fetch_step` to shared memory, a line
// for each k. Places past an edge become 0, and their results are dropped. Terms past a
// block's end are padded as in tile_fetch.cl.
{
  // Where the operand runs along k, a warp takes 32 bytes of each of a few lines.
  enum { RUN = $ALONG_K ? 32 / sizeof($TYPE) : $SIDE / $WIDTH, LINES = WORKERS / RUN };
  const int first_across = $ALONG_K ? worker / RUN : worker % RUN * $WIDTH;
  const int first_deep = $ALONG_K ? worker % RUN : worker / RUN;
  const index_t block_start = slice_start + (index_t)(fetch_step / STEPS_IN_BLOCK) * $BLOCK;
  const index_t step_start = $BLOCK % DEPTH == 0 ? slice_start + (index_t)fetch_step * DEPTH
                                                 : block_start + fetch_step % STEPS_IN_BLOCK * DEPTH;
  const index_t end = $BLOCK % DEPTH == 0 ? $TERMS : LEAST(block_start + $BLOCK, $TERMS);
  const index_t $AXIS = $CORNER + first_across;
  const index_t k = step_start + first_deep;
  const $TYPE* const source = &$ELEMENT;
  $TYPE* const tile = tiles + fetch_stage * STAGE + $OFFSET + first_deep * $LINE + first_across;
  const auto copy_shares = [&](bool is_cut_short) {
#pragma unroll
    for (int share = 0; share < $SHARES; ++share) {
      const int across = $ALONG_K ? share / (DEPTH / RUN) * LINES : 0;
      const int deep = $ALONG_K ? share % (DEPTH / RUN) * RUN : share * LINES;
      const int inside =
          $EXTENT % $SIDE == 0 ? $WIDTH : LEAST(GREATEST($EXTENT - $AXIS - across, 0), $WIDTH);
      $TYPE* const place = tile + deep * $LINE + across;
      if (is_cut_short && k + deep >= end) {
#pragma unroll
        for (int lane = 0; lane < $WIDTH; ++lane) place[lane] = $PADDING;
      } else {
        copy_to_shared<$WIDTH * sizeof($TYPE)>(
            place, source + (index_t)across * $STRIDE + (index_t)deep * $K_STRIDE,
            inside * sizeof($TYPE));
      }
    }
  };
  $RAGGED && step_start + DEPTH > end ? copy_shares(true) : copy_shares(false);
}
