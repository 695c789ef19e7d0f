// Passes a step's vectors to the workers of a scan whose work-group has all units.
if (thread < POINTS) {
  enum { PUBLISHED_LINE = LINE };
  SHARED $TYPE* const published = vectors + place / UNITS * LINE + unit;
  $PUBLISH
}
