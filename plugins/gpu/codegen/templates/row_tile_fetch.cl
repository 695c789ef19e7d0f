// Starts to copy the weights of the turn `fetched` to its stage, if they are this GEMM's. What lies
// past the weights' edges is left out, but for the rest of a quad, and no result that is kept depends
// on it.
if (fetched >= $FIRST && fetched < $END) {
  enum {
    COPY = sizeof($COPIED) / sizeof($TYPE),
    LINES = $ALONG_K ? $COLUMNS : $DEPTH,
    LENGTH = $ALONG_K ? $DEPTH : $COLUMNS,
    IN_LINE = LENGTH / COPY,
    // The fetchers cover this part of the stage at once.
    WIDE = LEAST(FETCHERS % IN_LINE == 0 ? IN_LINE : LEAST(IN_LINE, 16), FETCHERS),
    HIGH = FETCHERS / WIDE,
    SHARES_IN_LINE = (IN_LINE + WIDE - 1) / WIDE,
    SHARES = (LINES + HIGH - 1) / HIGH * SHARES_IN_LINE
  };
  const unsigned own_turn = fetched - $FIRST;
  const int own_line = fetcher / WIDE, own_start = fetcher % WIDE * COPY;
  const index_t k = own_turn % $TURNS_IN_PASS * $DEPTH, n = own_turn / $TURNS_IN_PASS * $COLUMNS;
  const GLOBAL $TYPE* const corner = &$ELEMENT;
  const index_t own_offset = (index_t)own_line * $LINE_STRIDE + (index_t)own_start * $STRIDE;
  SHARED $TYPE* const place =
      (SHARED $TYPE*)(ring + (unsigned)fetched % STAGES * STAGE) + own_line * $STAGE_LINE + own_start;
#pragma unroll $FETCH_UNROLL
  for (int share = 0; share < SHARES; ++share) {
    const int down = share / SHARES_IN_LINE * HIGH, line = own_line + down;
    const int along = share % SHARES_IN_LINE * WIDE * COPY, start = own_start + along;
    const bool exists = (FETCHERS % WIDE == 0 || own_line < HIGH) && (LINES % HIGH == 0 || line < LINES) &&
                        (IN_LINE % WIDE == 0 || start < LENGTH) &&
                        ($TERMS % $DEPTH == 0 || k + ($ALONG_K ? start : line) < $TERMS) &&
                        ($WIDTH % $COLUMNS == 0 || n + ($ALONG_K ? line : start) < $WIDTH);
    const GLOBAL $TYPE* const source =
        corner + GUARDED_BY(exists, own_offset) +
        GUARDED_BY(exists, (index_t)down * $LINE_STRIDE + (index_t)along * $STRIDE);
    const int turned = (start ^ (line & $SWIZZLE) * 4) - start;
    if (exists) COPY_TO_SHARED($COPIED, place + down * $STAGE_LINE + along + turned, source);
  }
}
