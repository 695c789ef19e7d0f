// Finds the first point of one run of LANES places in a pass of tiled_gemm.cl.
const int place = (first_place + $NUMBER * $THREADS) * LANES;
index_t $ROW = first_row + pass * DOWN * ROW_RUN + place / COLUMNS;
index_t $COLUMN = first_column + (place % COLUMNS ^ (LANES == 1 ? SWAP : 0));
const bool finishes = $INSIDE;
$CLAMP
