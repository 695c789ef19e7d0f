// Reads all of one chain's weights into registers.
$TYPE $NAME[$TERMS];
#pragma unroll $UNROLL
for (int k = 0; k < $TERMS; k += $WIDTH) LOAD$WIDTH($SPACE, $TYPE, $NAME + k, &$ELEMENT);
