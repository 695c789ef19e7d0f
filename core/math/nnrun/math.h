// Math functions and random numbers that give the same bits in C99, C++, OpenCL C 1.2 and CUDA.
// Compile without contraction (-ffp-contract=off, --fmad=false) and keep subnormals.
//
// With the suffixes _f32 and _f64:
//   nnrun_exp, nnrun_log, nnrun_log1p, nnrun_tanh, nnrun_sigmoid, nnrun_erfc,
//   nnrun_min, nnrun_max, nnrun_canonical                  math_real-inl.h
//   nnrun_to_i32, nnrun_low_bits, nnrun_high_bits          math_scalar-inl.h
// Without a suffix: nnrun_random, nnrun_shuffle            math_random.h
// On the host only: nnrun_cospi_f64                        below
//
// An includer may first define
//   NNRUN_DIVIDE_F32(a, b)   a correctly rounded division, where `/` is not one;
//   NNRUN_INVERT_F32(b)      a quicker, correctly rounded 1 / b for NaN and 1/2 <= b <= 2;
//   NNRUN_DIVIDE_POWER_F32(a, b)  likewise a / b for NaN, and for the sigmoid's a, which is 0 or a
//                            power of two up to 2^58, and its b, which lies within 1/2 of a + 1;
//   NNRUN_MATH_NO_F64        to leave out everything in double precision.
#ifndef NNRUN_MATH_H
#define NNRUN_MATH_H

#include "nnrun/math_platform.h"
#include "nnrun/math_random.h"

#define NNM_WIDTH 32
#include "nnrun/math_scalar-inl.h"
#undef NNM_WIDTH

#ifndef NNRUN_MATH_NO_F64
#define NNM_WIDTH 64
#include "nnrun/math_scalar-inl.h"
#undef NNM_WIDTH

#ifdef NNRUN_MATH_HOST
/// cos(pi x). Exact at every multiple of 1/2.
NNRUN_INLINE double nnrun_cospi_f64(double x) {
  // Fold by the period and the symmetries, all exactly, until the angle lies in [0, 1/2].
  const double turns = 0.5 * nnrun_abs_f64(x);
  const double whole_turns =
      turns < NNRUN_F64_INTEGER ? (turns + NNRUN_F64_INTEGER) - NNRUN_F64_INTEGER : turns;
  const double folded = 2 * nnrun_abs_f64(turns - whole_turns);
  const double angle = folded > 0.5 ? 1 - folded : folded;
  const double rest = 0.5 - angle;
  const double magnitude =
      angle > 0.25 ? nnrun_fma_f64(rest, 3, rest * nnrun_sinpi_polynomial_f64(rest * rest))
                   : nnrun_cospi_polynomial_f64(angle * angle);
  return folded > 0.5 ? -magnitude : magnitude;
}
#endif
#endif

#endif
