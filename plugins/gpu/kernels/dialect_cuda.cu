// What the kernels need, as CUDA spells it.
#define KERNEL(threads, resident) extern "C" __global__ void __launch_bounds__(threads, resident)
#define GLOBAL
#define SHARED
#define SHARED_ARRAY(type, name, count) __shared__ __align__(32) type name[count]
#define THREAD_ID threadIdx.x
#define GROUP_ID blockIdx.x
#define BARRIER() __syncthreads()
// For threads that also meet in global memory. It takes the size of the work-group.
#define FULL_BARRIER(threads) (threads <= 32 ? __syncwarp() : __syncthreads())
#define PREFETCH(address) asm volatile("prefetch.global.L2 [%0];" ::"l"(address))

// Waits until the kernel in front has ended and its results can be seen. Then lets the one behind
// be set up, so that it is waiting here when this one ends.
#define AWAIT_EARLIER_KERNEL() \
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory")

typedef long long int64;
#define square_root_f32 __fsqrt_rn
#define square_root_f64 __dsqrt_rn

// CUDA 12 and 13 disagree on the alignment of double4.
struct __align__(16) double_quad {
  double x, y, z, w;
};
typedef float4 float_quad;
