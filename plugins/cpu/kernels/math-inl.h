// Binds the shared math functions to Highway's vectors. It stands inside a kernel's namespaces.

template <typename V>
HWY_INLINE auto to_bits(V x) {
  return hn::BitCast(hn::RebindToUnsigned<hn::DFromV<V>>(), x);
}

template <typename V>
HWY_INLINE auto from_bits(V bits) {
  return hn::BitCast(hn::RebindToFloat<hn::DFromV<V>>(), bits);
}

template <int Width>
using RealOf = hwy::FloatFromSize<Width / 8>;
template <int Width>
using BitsOf = hwy::UnsignedFromSize<Width / 8>;

#define NNM_FUNCTION [[maybe_unused]] HWY_INLINE
#define NNM_NAME(name) exact_##name

#define NNM_REAL Vector<RealOf<NNM_WIDTH>>
#define NNM_BITS Vector<BitsOf<NNM_WIDTH>>
#define NNM_SPLAT splat<RealOf<NNM_WIDTH>>
#define NNM_BITS_SPLAT splat<BitsOf<NNM_WIDTH>>
#define NNM_ADD hn::Add
#define NNM_SUB hn::Sub
#define NNM_MUL hn::Mul
#define NNM_DIV hn::Div
#define NNM_FMA fused_multiply_add
#define NNM_MIN lesser_of
#define NNM_MAX greater_of
#define NNM_LESS hn::Lt
#define NNM_EQUAL hn::Eq
#define NNM_SELECT hn::IfThenElse
#define NNM_TO_BITS to_bits
#define NNM_FROM_BITS from_bits
#define NNM_BITS_ADD hn::Add
#define NNM_BITS_SUB hn::Sub
#define NNM_BITS_AND hn::And
#define NNM_BITS_OR hn::Or
#define NNM_SHIFT_LEFT(bits, count) hn::ShiftLeft<count>(bits)
#define NNM_SHIFT_RIGHT(bits, count) hn::ShiftRight<count>(bits)

#define NNM_WIDTH 32
#include "nnrun/math_real-inl.h"
#undef NNM_WIDTH
#define NNM_WIDTH 64
// NOLINTNEXTLINE(readability-duplicate-include): once for each precision
#include "nnrun/math_real-inl.h"
#undef NNM_WIDTH
