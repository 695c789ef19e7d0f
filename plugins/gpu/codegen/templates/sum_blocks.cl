// Sets $SUM to the tree over $BLOCKS blocks, from block $FIRST on. Blocks past the end count as
// $NOTHING, which changes no bit of what it is combined with.
{
  $TYPE pending[$LEVELS];
#pragma unroll $BLOCK_UNROLL
  for (int block = 0; block < $BLOCKS; ++block) {
    const index_t wanted = (index_t)($FIRST + block) * $BLOCK;
    $SUM = wanted < $TERMS || wanted == 0 ? $START : $NOTHING;
    // Threads side by side take the terms that a short last block has too at one time.
    if (wanted < $TERMS) {
      const index_t first = GUARDED(wanted, ($TERMS - 1) / $BLOCK * $BLOCK);
      $TERMS_OF_ALL
    }
    if (wanted + $BLOCK <= $TERMS) {
      const index_t first = GUARDED(wanted, ($TERMS / $BLOCK - 1) * $BLOCK) + $COMMON;
      $REST_OF_WHOLE
    } else if ($TERMS % $BLOCK != 0 && wanted < $TERMS) {
      const index_t first = $TERMS / $BLOCK * $BLOCK + $COMMON;
      $REST_OF_LAST
    }
    // Like a carry in binary counting: each low 1 of `block` is a finished subtree to its left.
    // The last block takes up all that are pending.
    int level = 0;
    for (int carry = block; carry & 1 || (carry && block == $BLOCKS - 1); carry >>= 1, ++level) {
      if (carry & 1) $SUM = $COMBINE(pending[level], $SUM);
    }
    if (block < $BLOCKS - 1) pending[level] = $SUM;
  }
}
