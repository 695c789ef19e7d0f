// Passes a step's vectors to the workers of all work-groups in a team, through mailboxes in the L2
// cache. An empty place there holds a NaN with all bits set, which no sender writes, so a receiver
// reads until it finds none: one trip, where a barrier and then a read would take three.
{
  enum {
    PUBLISHED_LINE = PADDED,
    COPY = 16 / sizeof($TYPE),
    SHARES = (MAILBOX / COPY + $THREADS - 1) / $THREADS
  };
  volatile $TYPE* const mailbox = mailboxes + exchanges * MAILBOX;
  if (thread < POINTS && unit < PADDED) {
    volatile $TYPE* const published = mailbox + place / UNITS * PADDED + unit;
    $PUBLISH
  }
  int4 shares[SHARES];
#pragma unroll
  for (int share = 0; share < SHARES; ++share) {
    shares[share] = (thread + share * $THREADS) * COPY < MAILBOX ? int4{-1, -1, -1, -1} : int4{};
  }
  for (bool waits = true; waits;) {
#pragma unroll
    for (int share = 0; share < SHARES; ++share) {
      const int first = (thread + share * $THREADS) * COPY;
      if (has_empty_place<$TYPE>(shares[share])) shares[share] = read_afresh(mailbox + first);
    }
    waits = false;
#pragma unroll
    for (int share = 0; share < SHARES; ++share) waits |= has_empty_place<$TYPE>(shares[share]);
  }
#pragma unroll
  for (int share = 0; share < SHARES; ++share) {
    const int first = (thread + share * $THREADS) * COPY;
    if (first < MAILBOX) *(int4*)(vectors + first / PADDED * LINE + first % PADDED) = shares[share];
  }
}
