// Sets $SUM to a sum of one block.
$SUM = $START;
#pragma unroll $UNROLL
for (index_t k = 0; k < $TERMS; ++k) $SUM = $STEP;
