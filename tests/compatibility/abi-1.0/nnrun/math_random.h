// Counter-based random numbers and shuffles. Part of math.h.
#ifndef NNRUN_MATH_RANDOM_H
#define NNRUN_MATH_RANDOM_H

#include "nnrun/math_platform.h"

#define NNM_FUNCTION NNRUN_INLINE
#define NNM_NAME(name) nnrun_##name
#define NNM_WORD nnrun_uint32
#define NNM_WORD_SPLAT(c) (c)
#define NNM_WORD_ADD(a, b) ((a) + (b))
#define NNM_WORD_XOR(a, b) ((a) ^ (b))
#define NNM_WORD_MUL(a, b) ((a) * (b))
#define NNM_WORD_MUL_HIGH(a, b) nnrun_multiply_high(a, b)
#include "nnrun/math_philox-inl.h"
#undef NNM_FUNCTION
#undef NNM_NAME
#undef NNM_WORD
#undef NNM_WORD_SPLAT
#undef NNM_WORD_ADD
#undef NNM_WORD_XOR
#undef NNM_WORD_MUL
#undef NNM_WORD_MUL_HIGH

/// 32 random bits: word 0 of Philox2x32-10.
NNRUN_INLINE nnrun_int32 nnrun_random(nnrun_int32 key, nnrun_int32 counter0, nnrun_int32 counter1) {
  return (nnrun_int32)nnrun_philox((nnrun_uint32)key, (nnrun_uint32)counter0,
                                   (nnrun_uint32)counter1);
}

/// A light bijective hash whose upper half depends on every bit of `x`.
NNRUN_INLINE nnrun_uint32 nnrun_scramble(nnrun_uint32 x) {
  x *= 0xd256d193u;
  return (x ^ (x >> 16)) * 0x9e3779b9u;
}

/// A keyed permutation of the numbers of `bits` bits, 1 to 31: a Feistel network. Its rounds add,
/// because xor would reach only the even permutations. Narrow halves mix slowly and get more
/// rounds.
NNRUN_INLINE nnrun_uint32 nnrun_feistel(nnrun_uint32 key, nnrun_uint32 x, int bits) {
  const int low_bits = bits / 2;
  const nnrun_uint32 low_mask = (1u << low_bits) - 1;
  const nnrun_uint32 high_mask = (1u << (bits - low_bits)) - 1;
  const int round_pairs = bits < 6 ? 12 : bits < 12 ? 6 : 3;
  nnrun_uint32 low = x & low_mask;
  nnrun_uint32 high = x >> low_bits;
  for (int pair = 0; pair < round_pairs; ++pair) {
    key += 0x9e3779b9u;
    high = (high + (nnrun_scramble(low ^ key) >> 16)) & high_mask;
    key += 0x9e3779b9u;
    low = (low + (nnrun_scramble(high ^ key) >> 16)) & low_mask;
  }
  return (high << low_bits) | low;
}

/// The element at `position` of the permutation of [0, size) that `key` picks. A position outside
/// the range is clamped to it, and a size below 1 gives 0.
NNRUN_INLINE nnrun_int32 nnrun_shuffle(nnrun_int32 key, nnrun_int32 position, nnrun_int32 size) {
  if (size < 2) return 0;
  const nnrun_uint32 last = (nnrun_uint32)size - 1;
  const int bits = 32 - (int)nnrun_leading_zeros(last);
  // Neighbouring keys, and neighbouring sizes under one key, must give unrelated orders.
  const nnrun_uint32 mixed_key = nnrun_scramble(nnrun_scramble((nnrun_uint32)key) ^ last);
  nnrun_uint32 x = position < 0 ? 0 : position < size ? (nnrun_uint32)position : last;
  // Cycle walking. More than half of the network's range is inside, so it takes under two passes
  // on average, and it ends because the cycle returns to where it began.
  do {
    x = nnrun_feistel(mixed_key, x, bits);
  } while (x > last);
  return (nnrun_int32)x;
}

#endif
