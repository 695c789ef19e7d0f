// Binds math_real-inl.h to plain scalars of NNM_WIDTH bits, and adds the conversions to integers.
// Part of math.h, which includes it once for each precision.

#if NNM_WIDTH == 32
#define NNM_NAME(name) nnrun_##name##_f32
#define NNM_REAL float
#define NNM_BITS nnrun_uint32
#define NNM_DIV(a, b) NNRUN_DIVIDE_F32(a, b)
#else
#define NNM_NAME(name) nnrun_##name##_f64
#define NNM_REAL double
#define NNM_BITS nnrun_uint64
#define NNM_DIV(a, b) ((a) / (b))
#endif

#define NNM_FUNCTION NNRUN_INLINE
#define NNM_SPLAT(c) ((NNM_REAL)(c))
#define NNM_ADD(a, b) ((a) + (b))
#define NNM_SUB(a, b) ((a) - (b))
#define NNM_MUL(a, b) ((a) * (b))
#define NNM_FMA(a, b, c) NNM_NAME(fma)(a, b, c)
#define NNM_LESS(a, b) ((a) < (b))
#define NNM_EQUAL(a, b) ((a) == (b))
#define NNM_SELECT(mask, yes, no) ((mask) ? (yes) : (no))
#define NNM_TO_BITS(x) NNM_NAME(to_bits)(x)
#define NNM_FROM_BITS(bits) NNM_NAME(from_bits)(bits)
#define NNM_BITS_SPLAT(c) ((NNM_BITS)(c))
#define NNM_BITS_ADD(a, b) ((a) + (b))
#define NNM_BITS_SUB(a, b) ((a) - (b))
#define NNM_BITS_AND(a, b) ((a) & (b))
#define NNM_BITS_OR(a, b) ((a) | (b))
#define NNM_SHIFT_LEFT(bits, count) ((bits) << (count))
#define NNM_SHIFT_RIGHT(bits, count) ((bits) >> (count))

#include "nnrun/math_real-inl.h"

/// Truncates and saturates. NaN gives 0.
NNM_FUNCTION nnrun_int32 NNM_NAME(to_i32)(NNM_REAL x) {
  const NNM_REAL limit = NNM_SPLAT(0x1p31f);
  const nnrun_int32 inside = (nnrun_int32)(NNM_NAME(abs)(x) < limit ? x : NNM_SPLAT(0));
  return x >= limit ? 0x7fffffff : x <= -limit ? -0x7fffffff - 1 : inside;
}

/// Bits 0 to 31 of the canonical value.
NNM_FUNCTION nnrun_int32 NNM_NAME(low_bits)(NNM_REAL x) {
  return (nnrun_int32)(nnrun_uint32)NNM_TO_BITS(NNM_NAME(canonical)(x));
}

/// Bits 32 to 63 of the canonical value: 0 in single precision.
NNM_FUNCTION nnrun_int32 NNM_NAME(high_bits)(NNM_REAL x) {
  return (nnrun_int32)(nnrun_uint32)(NNM_TO_BITS(NNM_NAME(canonical)(x)) >> 16 >> 16);
}

#undef NNM_NAME
#undef NNM_REAL
#undef NNM_BITS
#undef NNM_DIV
#undef NNM_FUNCTION
#undef NNM_SPLAT
#undef NNM_ADD
#undef NNM_SUB
#undef NNM_MUL
#undef NNM_FMA
#undef NNM_LESS
#undef NNM_EQUAL
#undef NNM_SELECT
#undef NNM_TO_BITS
#undef NNM_FROM_BITS
#undef NNM_BITS_SPLAT
#undef NNM_BITS_ADD
#undef NNM_BITS_SUB
#undef NNM_BITS_AND
#undef NNM_BITS_OR
#undef NNM_SHIFT_LEFT
#undef NNM_SHIFT_RIGHT
