// The real-valued functions, written once for every precision, language and vector width.
// There is no include guard: a binding defines these macros, includes this file and undefines them.
//
//   NNM_WIDTH                     32 or 64
//   NNM_REAL, NNM_BITS            the real type, and the unsigned integer type of its width
//   NNM_FUNCTION, NNM_NAME(name)  a function's specifiers, and its full name
//   NNM_SPLAT(c)                  a real from an int or floating constant that it holds exactly
//   NNM_ADD, NNM_SUB, NNM_MUL, NNM_DIV (a, b), NNM_FMA(a, b, c)      each rounded once
//   NNM_MIN, NNM_MAX (a, b)       optional: quicker forms of b < a ? b : a and a < b ? b : a
//   NNM_LESS, NNM_EQUAL (a, b)    a mask, false for NaN
//   NNM_SELECT(mask, yes, no)     picks between reals
//   NNM_TO_BITS(x), NNM_FROM_BITS(bits)                              casts that keep the bits
//   NNM_BITS_SPLAT(c)             bits from an integer constant
//   NNM_BITS_ADD, NNM_BITS_SUB, NNM_BITS_AND, NNM_BITS_OR (a, b)     wrapping
//   NNM_SHIFT_LEFT, NNM_SHIFT_RIGHT (bits, count)                    logical, by a constant
//
// Adding a "rounder", a constant near 1.5 * 2^(fraction bits), rounds to an integer and leaves that
// integer in the low bits. Subtracting it again gives the integer as a real, and shifting the bits
// into the exponent field gives a power of two, so nothing converts between reals and integers.

#include "nnrun/math_coefficients-inl.h"

#if NNM_WIDTH == 32
#define NNM_SCALAR(name) NNRUN_F32_##name
#define NNM_FRACTION_BITS 23
#define NNM_BIAS 127
#define NNM_SIGN NNM_BITS_SPLAT(0x80000000)
#define NNM_MAGNITUDE NNM_BITS_SPLAT(0x7fffffff)
#define NNM_INFINITY NNM_FROM_BITS(NNM_BITS_SPLAT(0x7f800000))
#define NNM_NAN NNM_FROM_BITS(NNM_BITS_SPLAT(0x7fc00000))
#else
#define NNM_SCALAR(name) NNRUN_F64_##name
#define NNM_FRACTION_BITS 52
#define NNM_BIAS 1023
#define NNM_SIGN NNM_BITS_SPLAT(0x8000000000000000)
#define NNM_MAGNITUDE NNM_BITS_SPLAT(0x7fffffffffffffff)
#define NNM_INFINITY NNM_FROM_BITS(NNM_BITS_SPLAT(0x7ff0000000000000))
#define NNM_NAN NNM_FROM_BITS(NNM_BITS_SPLAT(0x7ff8000000000000))
#endif
#define NNM_CONSTANT(name) NNM_SPLAT(NNM_SCALAR(name))
#define NNM_ZERO NNM_SPLAT(0)
#define NNM_ONE NNM_SPLAT(1)

/// A NaN in `a` passes; one in `b` does not.
NNM_FUNCTION NNM_REAL NNM_NAME(min)(NNM_REAL a, NNM_REAL b) {
#ifdef NNM_MIN
  return NNM_MIN(a, b);
#else
  return NNM_SELECT(NNM_LESS(b, a), b, a);
#endif
}

/// A NaN in `a` passes; one in `b` does not.
NNM_FUNCTION NNM_REAL NNM_NAME(max)(NNM_REAL a, NNM_REAL b) {
#ifdef NNM_MAX
  return NNM_MAX(a, b);
#else
  return NNM_SELECT(NNM_LESS(a, b), b, a);
#endif
}

NNM_FUNCTION NNM_REAL NNM_NAME(clamp)(NNM_REAL x, NNM_REAL low, NNM_REAL high) {
  return NNM_NAME(min)(NNM_NAME(max)(x, low), high);
}

NNM_FUNCTION NNM_REAL NNM_NAME(abs)(NNM_REAL x) {
  return NNM_FROM_BITS(NNM_BITS_AND(NNM_TO_BITS(x), NNM_MAGNITUDE));
}

/// Replaces any NaN by the positive quiet one without a payload.
NNM_FUNCTION NNM_REAL NNM_NAME(canonical)(NNM_REAL x) {
  return NNM_SELECT(NNM_EQUAL(x, x), x, NNM_NAN);
}

/// The power of two whose biased exponent stands in the low bits.
NNM_FUNCTION NNM_REAL NNM_NAME(power_of_two)(NNM_BITS exponent) {
  return NNM_FROM_BITS(NNM_SHIFT_LEFT(exponent, NNM_FRACTION_BITS));
}

/// x - n ln 2 for the integer n nearest to x / ln 2. The first step is exact.
NNM_FUNCTION NNM_REAL NNM_NAME(ln2_remainder)(NNM_REAL x, NNM_REAL n) {
  const NNM_REAL rough = NNM_FMA(n, NNM_SPLAT(-NNM_SCALAR(LN2_HIGH)), x);
  return NNM_FMA(n, NNM_SPLAT(-NNM_SCALAR(LN2_LOW)), rough);
}

/// x 2^n, given n + EXP_ROUNDER. Two factors reach further than one, and only the last one rounds.
NNM_FUNCTION NNM_REAL NNM_NAME(exp_scale)(NNM_REAL x, NNM_REAL rounded) {
  const NNM_BITS first = NNM_SHIFT_RIGHT(NNM_TO_BITS(rounded), 1);
  const NNM_BITS second = NNM_BITS_SUB(NNM_TO_BITS(rounded), first);
  return NNM_MUL(NNM_MUL(x, NNM_NAME(power_of_two)(first)), NNM_NAME(power_of_two)(second));
}

NNM_FUNCTION NNM_REAL NNM_NAME(exp)(NNM_REAL x) {
  const NNM_REAL a = NNM_NAME(clamp)(x, NNM_SPLAT(-NNM_SCALAR(EXP_LIMIT)), NNM_CONSTANT(EXP_LIMIT));
  const NNM_REAL rounded = NNM_FMA(a, NNM_CONSTANT(LOG2E), NNM_CONSTANT(EXP_ROUNDER));
  const NNM_REAL r = NNM_NAME(ln2_remainder)(a, NNM_SUB(rounded, NNM_CONSTANT(EXP_ROUNDER)));
  return NNM_NAME(exp_scale)(NNM_FMA(r, NNM_NAME(exp_polynomial)(r), NNM_ONE), rounded);
}

NNM_FUNCTION NNM_REAL NNM_NAME(tanh_magnitude)(NNM_REAL x) {
  return NNM_NAME(min)(NNM_NAME(abs)(x), NNM_SPLAT(20));
}

/// TANH_ROUNDER - n, for |x| = n ln 2 / 2 + r.
NNM_FUNCTION NNM_REAL NNM_NAME(tanh_rounded)(NNM_REAL x) {
  const NNM_REAL lowered = NNM_SUB(NNM_NAME(tanh_magnitude)(x), NNM_CONSTANT(TANH_OFFSET));
  return NNM_FMA(lowered, NNM_SPLAT(-2 * NNM_SCALAR(LOG2E)), NNM_CONSTANT(TANH_ROUNDER));
}

NNM_FUNCTION NNM_REAL NNM_NAME(tanh_remainder)(NNM_REAL x, NNM_REAL rounded) {
  const NNM_REAL minus_n = NNM_SUB(rounded, NNM_CONSTANT(TANH_ROUNDER));
  return NNM_FMA(minus_n, NNM_SPLAT(NNM_SCALAR(LN2_HIGH) / 2), NNM_NAME(tanh_magnitude)(x));
}

NNM_FUNCTION NNM_REAL NNM_NAME(tanh_near_zero)(NNM_REAL r) {
  const NNM_REAL square = NNM_MUL(r, r);
  return NNM_FMA(NNM_MUL(square, r), NNM_NAME(tanh_polynomial)(square), r);
}

/// With t = tanh(r), u = 2^-n and c = 1 - u, the addition theorem gives
/// c - u (c - (3 - u) t) / (1 + u + c t). That is t itself for n = 0, and from there on c is exact
/// and the rest is small. Rounding n down a little keeps it so where n turns 1.
NNM_FUNCTION NNM_REAL NNM_NAME(tanh_joined)(NNM_REAL x, NNM_REAL rounded, NNM_REAL t) {
  const NNM_REAL minus_u = NNM_NAME(power_of_two)(NNM_TO_BITS(rounded));
  const NNM_REAL c = NNM_ADD(NNM_ONE, minus_u);
  const NNM_REAL above = NNM_FMA(t, NNM_SUB(NNM_SPLAT(-3), minus_u), c);
  const NNM_REAL below = NNM_FMA(t, c, NNM_SUB(NNM_ONE, minus_u));
#if NNM_WIDTH == 32 && defined(NNRUN_INVERT_F32)
  // A power of two scales either factor exactly.
  const NNM_REAL y = NNM_FMA(NNM_MUL(above, minus_u), NNRUN_INVERT_F32(below), c);
#else
  const NNM_REAL y = NNM_FMA(above, NNM_DIV(minus_u, below), c);
#endif
  return NNM_FROM_BITS(NNM_BITS_OR(NNM_TO_BITS(y), NNM_BITS_AND(NNM_TO_BITS(x), NNM_SIGN)));
}

/// Its stages are functions of their own, so that a processor can work on several at once.
NNM_FUNCTION NNM_REAL NNM_NAME(tanh)(NNM_REAL x) {
  const NNM_REAL rounded = NNM_NAME(tanh_rounded)(x);
  const NNM_REAL t = NNM_NAME(tanh_near_zero)(NNM_NAME(tanh_remainder)(x, rounded));
  return NNM_NAME(tanh_joined)(x, rounded, t);
}

/// 1 / (1 + exp(-x)), as 2^n / (2^n + 1 + expm1(-r)) for x = n ln 2 + r. The numerator is exact and
/// the denominator is in effect rounded once; the textbook form is more than 2 ULP off.
NNM_FUNCTION NNM_REAL NNM_NAME(sigmoid)(NNM_REAL x) {
  const NNM_REAL a = NNM_NAME(clamp)(x, NNM_CONSTANT(SIGMOID_LOW), NNM_SPLAT(40));
  const NNM_REAL rounded = NNM_FMA(a, NNM_CONSTANT(LOG2E), NNM_CONSTANT(SIGMOID_ROUNDER));
  const NNM_REAL r = NNM_NAME(ln2_remainder)(a, NNM_SUB(rounded, NNM_CONSTANT(SIGMOID_ROUNDER)));
  const NNM_REAL power =
      NNM_MUL(NNM_NAME(power_of_two)(NNM_TO_BITS(rounded)), NNM_CONSTANT(SIGMOID_UNSCALE));
  const NNM_REAL sum = NNM_ADD(power, NNM_ONE);
  const NNM_REAL lost = NNM_SUB(power, NNM_SUB(sum, NNM_ONE));
  const NNM_REAL below = NNM_ADD(sum, NNM_FMA(r, NNM_NAME(sigmoid_polynomial)(r), lost));
#if NNM_WIDTH == 32 && defined(NNRUN_DIVIDE_POWER_F32)
  return NNRUN_DIVIDE_POWER_F32(power, below);
#else
  return NNM_DIV(power, below);
#endif
}

/// log(x 2^shift) + tail, for a normal x and a tail of a rounding error's size. With
/// x = 2^k (1 + f) and s = f / (2 + f), log(1 + f) = 2 atanh(s) = f - s (f - s^2 P(s^2)).
NNM_FUNCTION NNM_REAL NNM_NAME(log_scaled)(NNM_REAL x, NNM_REAL shift, NNM_REAL tail) {
  const NNM_BITS one = NNM_TO_BITS(NNM_ONE);
  const NNM_BITS carry = NNM_BITS_SUB(one, NNM_TO_BITS(NNM_CONSTANT(SQRT_HALF)));
  const NNM_BITS exponent = NNM_SHIFT_RIGHT(NNM_BITS_ADD(NNM_TO_BITS(x), carry), NNM_FRACTION_BITS);
  const NNM_BITS significand =
      NNM_BITS_SUB(NNM_BITS_ADD(NNM_TO_BITS(x), one), NNM_SHIFT_LEFT(exponent, NNM_FRACTION_BITS));
  const NNM_REAL biased = NNM_FROM_BITS(NNM_BITS_OR(exponent, NNM_TO_BITS(NNM_CONSTANT(INTEGER))));
  const NNM_REAL k = NNM_SUB(biased, NNM_SUB(NNM_SPLAT(NNM_SCALAR(INTEGER) + NNM_BIAS), shift));

  const NNM_REAL f = NNM_SUB(NNM_FROM_BITS(significand), NNM_ONE);
  const NNM_REAL minus_s = NNM_DIV(f, NNM_SUB(NNM_SPLAT(-2), f));
  const NNM_REAL square = NNM_MUL(minus_s, minus_s);
  const NNM_REAL factor = NNM_SUB(f, NNM_MUL(square, NNM_NAME(log_polynomial)(square)));
  const NNM_REAL small = NNM_FMA(minus_s, factor, NNM_FMA(k, NNM_CONSTANT(LN2_LOW), tail));
  const NNM_REAL y = NNM_FMA(k, NNM_CONSTANT(LN2_HIGH), NNM_ADD(f, small));

  const NNM_REAL if_positive = NNM_SELECT(NNM_LESS(x, NNM_INFINITY), y, x);
  const NNM_REAL if_real = NNM_SELECT(NNM_LESS(x, NNM_ZERO), NNM_NAN, if_positive);
  return NNM_SELECT(NNM_EQUAL(x, NNM_ZERO), NNM_SUB(NNM_ZERO, NNM_INFINITY), if_real);
}

NNM_FUNCTION NNM_REAL NNM_NAME(log)(NNM_REAL x) {
  const NNM_REAL least = NNM_CONSTANT(MIN_NORMAL);
  const NNM_REAL normal = NNM_SELECT(NNM_LESS(x, least), NNM_MUL(x, NNM_CONSTANT(INTEGER)), x);
  const NNM_REAL shift = NNM_SELECT(NNM_LESS(x, least), NNM_SPLAT(-NNM_FRACTION_BITS), NNM_ZERO);
  return NNM_NAME(log_scaled)(normal, shift, NNM_ZERO);
}

/// log(1 + x): the logarithm of the rounded sum, corrected to first order for what the sum lost.
NNM_FUNCTION NNM_REAL NNM_NAME(log1p)(NNM_REAL x) {
  const NNM_REAL sum = NNM_ADD(x, NNM_ONE);
  const NNM_REAL lost = NNM_SUB(x, NNM_SUB(sum, NNM_ONE));
  const NNM_REAL y = NNM_NAME(log_scaled)(sum, NNM_ZERO, NNM_DIV(lost, sum));
  return NNM_SELECT(NNM_EQUAL(x, NNM_ZERO), x, y);
}

/// exp(-a^2) g(a) / (1 + 2a) for a = |x|, where g stays between 1 and 1.3. The square is carried in
/// two parts, or its rounding would grow into hundreds of ULP in the tail.
NNM_FUNCTION NNM_REAL NNM_NAME(erfc)(NNM_REAL x) {
  const NNM_REAL a = NNM_NAME(abs)(NNM_NAME(clamp)(x, NNM_SPLAT(-6), NNM_CONSTANT(ERFC_LIMIT)));
  const NNM_REAL u = NNM_DIV(a, NNM_ADD(a, NNM_SPLAT(3)));
  const NNM_REAL g = NNM_FMA(u, NNM_NAME(erfc_polynomial)(NNM_SUB(u, NNM_SPLAT(0.5f))), NNM_ONE);
  const NNM_REAL factor = NNM_DIV(g, NNM_FMA(a, NNM_SPLAT(2), NNM_ONE));

  const NNM_REAL power = NNM_MUL(a, NNM_SUB(NNM_ZERO, a));
  const NNM_REAL excess = NNM_FMA(a, a, power);
  const NNM_REAL rounded = NNM_FMA(power, NNM_CONSTANT(LOG2E), NNM_CONSTANT(EXP_ROUNDER));
  const NNM_REAL n = NNM_SUB(rounded, NNM_CONSTANT(EXP_ROUNDER));
  const NNM_REAL r = NNM_SUB(NNM_NAME(ln2_remainder)(power, n), excess);
  const NNM_REAL growth = NNM_MUL(r, NNM_NAME(exp_polynomial)(r));
  const NNM_REAL y = NNM_NAME(exp_scale)(NNM_FMA(factor, growth, factor), rounded);
  return NNM_SELECT(NNM_LESS(x, NNM_ZERO), NNM_SUB(NNM_SPLAT(2), y), y);
}

#undef NNM_SCALAR
#undef NNM_FRACTION_BITS
#undef NNM_BIAS
#undef NNM_SIGN
#undef NNM_MAGNITUDE
#undef NNM_INFINITY
#undef NNM_NAN
#undef NNM_CONSTANT
#undef NNM_ZERO
#undef NNM_ONE
