// What the kernels need of OpenCL C 1.2.
#pragma OPENCL FP_CONTRACT OFF
// Intel's compiler for CPUs regroups the additions of a loop to vectorize it, whatever its options.
// Vectors across a work-group's threads, which keep each one's order, are still allowed.
#if defined(ON_CPU) && defined(__clang__)
#define for _Pragma("clang loop vectorize(disable)") for
#endif

typedef long int64;
#define square_root_f32 sqrt
#define square_root_f64 sqrt
#define double_quad double4
#define float_quad float4
