// Reads four terms of an operand for each of a microtile's four rows, or columns.
#pragma unroll
for (int own = 0; own < ($QUADS_ACROSS ? 1 : 4); ++own) {
  const index_t $AXIS = $PLACE;
#if $QUADS_ALONG_K
  const index_t k = first_term;
  $TYPE quad_along_k[4];
  LOAD4(SHARED, $TYPE, quad_along_k, &$ELEMENT);
#pragma unroll
  for (int term = 0; term < 4; ++term) $VALUES[term][own] = quad_along_k[term];
#else
#pragma unroll
  for (int term = 0; term < 4; ++term) {
    const index_t k = first_term + term;
    if (term >= terms) break;
#if $QUADS_ACROSS
    LOAD4(SHARED, $TYPE, $VALUES[term], &$ELEMENT);
#else
    $VALUES[term][own] = $ELEMENT;
#endif
  }
#endif
}
