// Moves what tile_fetch.cl read into shared memory, a line for each k.
#pragma unroll
for (int share = 0; share < $SHARES; ++share) {
  const int piece = worker + share * WORKERS;
  SHARED $TYPE* const tile = tiles + stage * STAGE + $OFFSET;
#if $ALONG_K
  const int corner = piece % (DEPTH / $WIDTH) * $WIDTH * $LINE + piece / (DEPTH / $WIDTH);
#pragma unroll
  for (int lane = 0; lane < $WIDTH; ++lane) {
    tile[corner + lane * $LINE] = $FETCHED[share * $WIDTH + lane];
  }
#else
  const int corner = piece / ($SIDE / $WIDTH) * $LINE + piece % ($SIDE / $WIDTH) * $WIDTH;
  STORE$WIDTH(SHARED, $TYPE, tile + corner, $FETCHED + share * $WIDTH);
#endif
}
