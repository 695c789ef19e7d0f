// Correctly rounded f32 division and square root, for devices whose own may be a few ULP off.
// Both find more than enough bits in integers, note whether any are left over, and round once.

// The significand as a 24-bit integer; |x| is that times 2^(exponent - 24).
static inline ulong significand_of(float x, int* exponent) {
  return (ulong)(frexp(fabs(x), exponent) * 0x1p24f);
}

static inline float exact_divide(float a, float b) {
  if (!isfinite(a) || !isfinite(b) || a == 0 || b == 0) return a / b;
  int a_exponent, b_exponent;
  const ulong dividend = significand_of(a, &a_exponent) << 32;
  const ulong divisor = significand_of(b, &b_exponent);
  const ulong quotient = dividend / divisor | (ulong)(dividend % divisor != 0);
  const int scale = a_exponent - b_exponent - 32;
  // A normal result keeps 24 bits, and a subnormal one those from 2^-149 up.
  const int dropped = clamp(-149 - scale, 40 - (int)clz(quotient), 40);
  const ulong to_even = (quotient >> dropped) & 1;
  const ulong kept = (quotient + (1UL << (dropped - 1)) - 1 + to_even) >> dropped;
  const float magnitude = ldexp((float)kept, scale + dropped);
  return (a < 0) == (b < 0) ? magnitude : -magnitude;
}

static inline float exact_square_root(float a) {
  if (!(a > 0) || isinf(a)) return sqrt(a);
  int exponent;
  ulong square = significand_of(a, &exponent);
  const int shift = 28 + (exponent & 1);
  square <<= shift;
  ulong root = (ulong)sqrt((float)square);
  while (root * root > square) --root;
  while ((root + 1) * (root + 1) <= square) ++root;
  return ldexp((float)(root | (ulong)(root * root != square)), (exponent - 24 - shift) / 2);
}

#define NNRUN_DIVIDE_F32 exact_divide
#undef square_root_f32
#define square_root_f32 exact_square_root
