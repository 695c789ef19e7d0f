// Finds the point of one place in a pass of tiled_gemm.cl.
const int place = first_place + $NUMBER * $THREADS;
index_t $ROW = first_row + pass * DOWN * ROW_RUN + place / COLUMNS;
index_t $COLUMN = first_column + (place % COLUMNS ^ SWAP);
const bool finishes = $INSIDE;
$CLAMP
