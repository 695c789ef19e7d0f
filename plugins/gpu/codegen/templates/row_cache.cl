// Copies one chain's weights to places in shared memory that only this thread uses.
for (int k = $FIRST; k < $TERMS; ++k) $PLACE = $ELEMENT;
