// A sum that reads its terms straight from memory. Each point has $SLICES threads, which take equal
// subtrees of its blocks.
const int place = thread % $OUTPUTS;
const int slice = $SLICES == 1 ? 0 : thread / $OUTPUTS;
index_t point = group * $OUTPUTS + place;
const bool exists = point < $POINTS;
if ($POINTS % $OUTPUTS != 0) point = GUARDED(point, $POINTS - 1);
$LOCATE
const bool inside = exists && $MATTERS;
const bool finishes = inside && slice == 0;
// Asked for now, these arrive while the sum runs.
$LOADS
$TYPE sum = 0;
$SUM_BLOCKS
#if $SLICES > 1
SHARED $TYPE* const results = (SHARED $TYPE*)pool;
results[thread] = sum;
BARRIER();
if (finishes) {
  $JOIN_SLICES
}
#endif
if (finishes) {
  $FINISH
}
