// Sets $SUM to a sum of one block.
{
  const index_t first = 0;
  $SUM = $START;
  $CHAIN
}
