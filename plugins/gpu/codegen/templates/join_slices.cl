// Sets `sum` to the tree over the results that the slices left in shared memory.
{
  $TYPE parts[$SLICES];
#pragma unroll
  for (int part = 0; part < $SLICES; ++part) parts[part] = results[$PLACE + part * $APART];
#pragma unroll
  for (int left = $SLICES / 2; left > 0; left /= 2) {
#pragma unroll
    for (int part = 0; part < $SLICES / 2; ++part) {
      if (part < left) parts[part] = $COMBINE(parts[2 * part], parts[2 * part + 1]);
    }
  }
  sum = parts[0];
}
