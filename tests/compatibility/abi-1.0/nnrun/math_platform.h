// The few things that C, OpenCL C and CUDA spell differently. Part of math.h.
#ifndef NNRUN_MATH_PLATFORM_H
#define NNRUN_MATH_PLATFORM_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)

#pragma OPENCL FP_CONTRACT OFF
#if !defined(cl_khr_fp64) && !defined(NNRUN_MATH_NO_F64)
#define NNRUN_MATH_NO_F64
#endif
#ifndef NNRUN_MATH_NO_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define NNRUN_INLINE static inline
typedef int nnrun_int32;
typedef uint nnrun_uint32;
typedef ulong nnrun_uint64;
#define nnrun_fma_f32 fma
#define nnrun_fma_f64 fma
#define nnrun_to_bits_f32 as_uint
#define nnrun_to_bits_f64 as_ulong
#define nnrun_from_bits_f32 as_float
#define nnrun_from_bits_f64 as_double
#define nnrun_multiply_high mul_hi
#define nnrun_leading_zeros clz

#elif defined(__CUDACC_RTC__) || defined(__CUDACC__)

#define NNRUN_INLINE __device__ __forceinline__
typedef int nnrun_int32;
typedef unsigned int nnrun_uint32;
typedef unsigned long long nnrun_uint64;
#define nnrun_fma_f32 __fmaf_rn
#define nnrun_fma_f64 __fma_rn
#define nnrun_to_bits_f32 __float_as_uint
#define nnrun_to_bits_f64(x) ((nnrun_uint64)__double_as_longlong(x))
#define nnrun_from_bits_f32 __uint_as_float
#define nnrun_from_bits_f64(bits) __longlong_as_double((long long)(bits))
#define nnrun_multiply_high __umulhi
#define nnrun_leading_zeros __clz

#else

#include <stdint.h>
#include <string.h>

#define NNRUN_MATH_HOST
#define NNRUN_INLINE static inline
typedef int32_t nnrun_int32;
typedef uint32_t nnrun_uint32;
typedef uint64_t nnrun_uint64;
#define nnrun_fma_f32 __builtin_fmaf
#define nnrun_fma_f64 __builtin_fma
#define nnrun_multiply_high(a, b) ((uint32_t)((uint64_t)(a) * (b) >> 32))
#define nnrun_leading_zeros __builtin_clz

#define NNRUN_BIT_CAST(name, From, To) \
  static inline To name(From from) {   \
    To to;                             \
    memcpy(&to, &from, sizeof to);     \
    return to;                         \
  }
NNRUN_BIT_CAST(nnrun_to_bits_f32, float, uint32_t)
NNRUN_BIT_CAST(nnrun_to_bits_f64, double, uint64_t)
NNRUN_BIT_CAST(nnrun_from_bits_f32, uint32_t, float)
NNRUN_BIT_CAST(nnrun_from_bits_f64, uint64_t, double)
#undef NNRUN_BIT_CAST

#endif

#ifndef NNRUN_DIVIDE_F32
#define NNRUN_DIVIDE_F32(a, b) ((a) / (b))
#endif

#endif
