// Defines $COPY, which starts this thread's share of copying one operand's tile for a step to shared
// memory, a line for each k. Places past an edge become 0, and their results are dropped. Terms past
// a block's end are padded as in tile_fetch.cl.
const auto $COPY = [&] {
  // Where the operand runs along k, a warp takes 32 bytes of each of a few lines.
  enum {
    IN_LINE = $ALONG_K ? DEPTH : $SIDE / $WIDTH,
    RUN = $ALONG_K ? GREATEST(32 / sizeof($TYPE), WORKERS / $SIDE) : LEAST(IN_LINE, WORKERS),
    LINES = WORKERS / RUN
  };
  const int first_across = $ALONG_K ? worker / RUN : worker % RUN * $WIDTH;
  const int first_deep = $ALONG_K ? worker % RUN : worker / RUN;
  const index_t $AXIS = $CORNER + first_across, k = first_deep;
  const $TYPE* const start = &$ELEMENT;
  const $TYPE* const own_source = $FIRST + KEPT((index_t)(start - $FIRST));
  $TYPE* const own_place = KEPT_SHARED($TYPE, tiles + $OFFSET + first_deep * $LINE + first_across);
  const bool is_at_edge = $EXTENT % $SIDE != 0 && $CORNER + $SIDE > $EXTENT;
  const index_t left = $EXTENT - $AXIS;
  return [=](int step, int stage) {
    const index_t block_start = slice_start + (index_t)(step / STEPS_IN_BLOCK) * $BLOCK;
    const index_t step_start = $BLOCK % DEPTH == 0 ? slice_start + (index_t)step * DEPTH
                                                   : block_start + step % STEPS_IN_BLOCK * DEPTH;
    const index_t end = $BLOCK % DEPTH == 0 ? $TERMS : LEAST(block_start + $BLOCK, $TERMS);
    const index_t k = step_start + first_deep;
    const $TYPE* const source = own_source + step_start * $K_STRIDE;
    $TYPE* const tile = own_place + stage * STAGE;
    const auto copy_shares = [&](bool is_cut_short, bool has_edge) {
#pragma unroll
      for (int share = 0; share < $SHARES; ++share) {
        const int line = share / (IN_LINE / RUN) * LINES, along = share % (IN_LINE / RUN) * RUN;
        const int across = $ALONG_K ? line : along * $WIDTH;
        const int deep = $ALONG_K ? along : line;
        if (!$ALONG_K && DEPTH % LINES != 0 && first_deep + deep >= DEPTH) break;
        const int inside = has_edge ? LEAST(GREATEST(left - across, 0), $WIDTH) : $WIDTH;
        $TYPE* const place = tile + deep * $LINE + across;
        if (is_cut_short && k + deep >= end) {
#pragma unroll
          for (int lane = 0; lane < $WIDTH; ++lane) place[lane] = $PADDING;
        } else {
          copy_to_shared<$WIDTH * sizeof($TYPE)>(
              place, source + (index_t)across * $STRIDE + ((index_t)deep * $K_STRIDE $JUMPS),
              inside * sizeof($TYPE));
        }
      }
    };
    if ($RAGGED && step_start + DEPTH > end) {
      copy_shares(true, $EXTENT % $SIDE != 0);
    } else {
      is_at_edge || $EXTENT < $SIDE ? copy_shares(false, true) : copy_shares(false, false);
    }
  };
}();
