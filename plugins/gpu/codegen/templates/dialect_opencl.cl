// What the kernels need, as OpenCL C 1.2 spells it.
#pragma OPENCL FP_CONTRACT OFF
// Intel's compiler for CPUs regroups the additions of a loop to vectorize it, whatever its options.
// Vectors across a work-group's threads, which keep each one's order, are still allowed.
#if defined(ON_CPU) && defined(__clang__)
#define for _Pragma("clang loop vectorize(disable)") for
#endif

#define KERNEL(threads, resident) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define GLOBAL __global
#define SHARED __local
#define SHARED_ARRAY(type, name, count) __local type name[count] __attribute__((aligned(32)))
#define KEPT(value) (value)
#define KEPT_SHARED(type, place) ((SHARED type*)(place))
#define THREAD_ID get_local_id(0)
#define GROUP_ID get_group_id(0)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
// For threads that also meet in global memory. It takes the size of the work-group.
#define FULL_BARRIER(threads) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
// Intel's vectorizer performs a load whose address its lanes share, though none has passed the guard.
#define GUARDED(index, last) LEAST(index, last)
#define GUARDED_BY(condition, index) ((condition) ? (index) : 0)
#define PREFETCH(address) prefetch(address, 1)

typedef long int64;
#define square_root_f32 sqrt
#define square_root_f64 sqrt
#define double_quad double4
#define float_quad float4
