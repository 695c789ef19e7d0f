// A work-group takes a row through all of a group's instructions, then goes on to another row with
// the weights still in its registers.
$SHARED_BUFFERS
index_t point = group / $TEAMS;
$LOCATE
$BEFORE_ROWS
#if $TEAMS == $ROWS
const index_t $ROW = group % $TEAMS;
#else
#pragma unroll 1
for (index_t $ROW = group % $TEAMS; $ROW < $ROWS; $ROW += $TEAMS)
#endif
{
  $ROW_START
  $BODY
}
