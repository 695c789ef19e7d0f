// Some work at each of a thread's neighbouring points.
{
  const index_t first_lane = $AXIS;
#pragma unroll
  for (int own_lane = 0; own_lane < $LANES; ++own_lane) {
    const index_t $AXIS = first_lane + own_lane;
    $WORK
  }
}
