// The functions that CUDA's spellings call.

// An integer, or a place in shared memory, that the compiler must keep in a register. It
// can't see through a shuffle, and would otherwise work them out anew in each turn of a loop, on
// Hopper from a slow special register. All threads must get here.
#define KEPT(value) __shfl_xor_sync(~0u, value, 0)
#define KEPT_SHARED(type, place) \
  ((type*)__cvta_shared_to_generic(KEPT((unsigned)__cvta_generic_to_shared(place))))
#define PREFETCH(address) asm volatile("prefetch.global.L2 [%0];" ::"l"(address))

// Waits until the kernel in front has ended and its results can be seen. Then lets the one behind
// be set up, so that it is waiting here when this one ends.
#define AWAIT_EARLIER_KERNEL() \
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory")

// Mailboxes between work-groups that run at once. An empty place holds a NaN with all bits set.
__device__ __forceinline__ void make_empty(volatile float* place) { *(volatile int*)place = -1; }
__device__ __forceinline__ void make_empty(volatile double* place) { *(volatile long long*)place = -1; }
template <int Bytes>
__device__ __forceinline__ bool has_empty_place(int4 it) {
  return it.y == -1 || it.w == -1 || (Bytes == 4 && (it.x == -1 || it.z == -1));
}
// A NaN's sign doesn't matter, so one that looks empty loses it.
__device__ __forceinline__ void send(volatile float* place, float value) {
  const int bits = __float_as_int(value);
  *(volatile int*)place = bits == -1 ? 0x7fffffff : bits;
}
__device__ __forceinline__ void send(volatile double* place, double value) {
  const long long bits = __double_as_longlong(value);
  *(volatile long long*)place = bits >> 32 == -1 ? bits & ~(1ull << 63) : bits;
}
__device__ __forceinline__ float receive(const volatile float* place) {
  int bits;
  do bits = *(const volatile int*)place; while (bits == -1);
  return __int_as_float(bits);
}
__device__ __forceinline__ double receive(const volatile double* place) {
  long long bits;
  do bits = *(const volatile long long*)place; while (bits >> 32 == -1);
  return __longlong_as_double(bits);
}
__device__ __forceinline__ int4 read_afresh(const volatile void* address) {
  int4 it;
  asm volatile("ld.volatile.global.v4.s32 {%0, %1, %2, %3}, [%4];"
               : "=r"(it.x), "=r"(it.y), "=r"(it.z), "=r"(it.w)
               : "l"(address));
  return it;
}

// All of a work-group raise a flag, once what they wrote can be seen.
__device__ __forceinline__ void raise_flag(volatile int* flag, int value) {
  __syncthreads();
  if (threadIdx.x != 0) return;
  __threadfence();
  *flag = value;
}
__device__ __forceinline__ int await_flag(const volatile int* flag, int least) {
  int value;
#if __CUDA_ARCH__ >= 700
  do asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory"); while (value < least);
#else
  do value = *flag; while (value < least);
  __threadfence();
#endif
  return value;
}

// A warp's 16 x 8 sums of f64 each go on by 8 products. Hopper on.
#define TENSOR_FMA(a, b0, b1, c0, c1, c2, c3)                                                \
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}," \
      " {%8, %9}, {%0, %1, %2, %3};"                                                         \
      : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)                                               \
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b0), "d"(b1))

// Copies that go on behind the thread's other work, filled up with zeros. Ampere on.
template <int Bytes>
__device__ __forceinline__ void copy_to_shared(void* place, const void* source, int bytes_read) {
  const unsigned address = __cvta_generic_to_shared(place);
  if (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(source),
                 "r"(bytes_read));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address), "l"(source),
                 "n"(Bytes), "r"(bytes_read));
  }
}
#if __CUDA_ARCH__ >= 800
#define COPY_TO_SHARED(type, place, source) copy_to_shared<sizeof(type)>(place, source, sizeof(type))
#define END_BATCH_OF_COPIES() asm volatile("cp.async.commit_group;" ::: "memory")
#define AWAIT_BATCHES_BUT(latest) asm volatile("cp.async.wait_group %0;" ::"n"(latest) : "memory")
#else
#define COPY_TO_SHARED(type, place, source) *(place) = *(source)
#define END_BATCH_OF_COPIES()
#define AWAIT_BATCHES_BUT(latest)
#endif

// The compiler's own reciprocal, without the branch for extreme values that keeps neighbouring calls
// from overlapping.
__device__ __forceinline__ float invert_f32(float b) {
  float guess;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(b));
  return __fmaf_rn(guess, __fmaf_rn(-b, guess, 1.0f), guess);
}
#define NNRUN_INVERT_F32 invert_f32
// Only a subnormal quotient is rounded twice. Its remainder, scaled into range, puts that right.
__device__ __forceinline__ float divide_power_f32(float a, float b) {
  const float inverse = invert_f32(b), quotient = a * inverse;
  const float remainder = __fmaf_rn(-b * 0x1p64f, quotient, a * 0x1p64f);
  return __fmaf_rn(remainder, inverse * 0x1p-64f, quotient);
}
#define NNRUN_DIVIDE_POWER_F32 divide_power_f32

typedef long long int64;
#define square_root_f32 __fsqrt_rn
#define square_root_f64 __dsqrt_rn

// Sets root = sqrt(square) and quotient = rest / root, from one reciprocal root and so in half the
// time. It says whether both are correctly rounded: neither moves if its remainder is added, a little
// enlarged.
__device__ __forceinline__ bool try_root_and_quotient(double square, double rest, double& root, double& quotient) {
  double inverse;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(square));
  const double error = __fma_rn(-square, inverse * inverse, 1.0);
  inverse = __fma_rn(__fma_rn(error, 0.375, 0.5), inverse * error, inverse);
  root = square * inverse;
  root = __fma_rn(__fma_rn(-root, root, square), 0.5 * inverse, root);
  quotient = rest * inverse;
  quotient = __fma_rn(__fma_rn(-root, quotient, rest), inverse, quotient);
  const double enlarged = inverse * (1 + 0x1p-30);
  return (square > 0x1p-500) & (square < 0x1p500) & (fabs(rest) > 0x1p-500) & (fabs(rest) < 0x1p500) &
         (__fma_rn(__fma_rn(-root, root, square), 0.5 * enlarged, root) == root) &
         (__fma_rn(__fma_rn(-root, quotient, rest), enlarged, quotient) == quotient);
}
__device__ __forceinline__ bool try_root_and_quotient(float, float, float&, float&) { return false; }

// CUDA 12 and 13 disagree on the alignment of double4.
struct __align__(16) double_quad {
  double x, y, z, w;
};
typedef float4 float_quad;
