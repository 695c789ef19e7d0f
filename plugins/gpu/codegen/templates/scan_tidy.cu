// Empties this thread's places in the mailbox of the step before. All have read it, since all have
// sent this step's vectors. The fence has that seen before the next step's, which a receiver waits
// for before it turns to this mailbox again.
if (thread < POINTS && unit < PADDED) {
  volatile $TYPE* const own = mailboxes + (exchanges + 2) % 3 * MAILBOX + place / UNITS * PADDED + unit;
#pragma unroll
  for (int vector = 0; vector < $VECTORS; ++vector) make_empty(own + vector * ROWS * PADDED);
  __threadfence();
}
exchanges = (exchanges + 1) % 3;
