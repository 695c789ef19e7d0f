#pragma once

#include <cuda.h>

#include <memory>
#include <string_view>
#include <type_traits>

// The CUDA driver. Every function here is one that drivers for CUDA 12.0 have.
namespace nnrun::cuda {

#define NNRUN_CUDA_FUNCTIONS(X)  \
  X(cuCtxEnablePeerAccess)       \
  X(cuCtxGetStreamPriorityRange) \
  X(cuCtxPopCurrent)             \
  X(cuCtxPushCurrent)            \
  X(cuCtxSetLimit)               \
  X(cuDeviceCanAccessPeer)       \
  X(cuDeviceGet)                 \
  X(cuDeviceGetAttribute)        \
  X(cuDeviceGetCount)            \
  X(cuDeviceGetName)             \
  X(cuDevicePrimaryCtxGetState)  \
  X(cuDevicePrimaryCtxRelease)   \
  X(cuDevicePrimaryCtxRetain)    \
  X(cuDeviceTotalMem)            \
  X(cuDriverGetVersion)          \
  X(cuEventCreate)               \
  X(cuEventDestroy)              \
  X(cuEventRecord)               \
  X(cuFuncSetAttribute)          \
  X(cuGetErrorString)            \
  X(cuGraphDestroy)              \
  X(cuGraphExecDestroy)          \
  X(cuGraphInstantiateWithFlags) \
  X(cuGraphLaunch)               \
  X(cuInit)                      \
  X(cuLaunchKernelEx)            \
  X(cuMemAlloc)                  \
  X(cuMemAllocHost)              \
  X(cuMemFree)                   \
  X(cuMemFreeHost)               \
  X(cuMemGetInfo)                \
  X(cuMemcpyDtoHAsync)           \
  X(cuMemcpyHtoDAsync)           \
  X(cuMemcpyPeerAsync)           \
  X(cuModuleGetFunction)         \
  X(cuModuleLoadData)            \
  X(cuModuleUnload)              \
  X(cuStreamBeginCapture)        \
  X(cuStreamCreate)              \
  X(cuStreamCreateWithPriority)  \
  X(cuStreamDestroy)             \
  X(cuStreamEndCapture)          \
  X(cuStreamSynchronize)         \
  X(cuStreamWaitEvent)

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define NNRUN_DECLARE(function) decltype(&::function) function;
  NNRUN_CUDA_FUNCTIONS(NNRUN_DECLARE)
#undef NNRUN_DECLARE
  int version;  ///< The CUDA that it is for: 12040 for 12.4
};

/// Initialised. Throws sdk::Failure with the reason where there is no driver or GPU.
const Driver& driver();

/// Throws sdk::Failure unless `result` is CUDA_SUCCESS. `doing` completes "while ...".
void check(CUresult result, std::string_view doing);

template <auto Destroy>
struct Destroyer {
  void operator()(auto* object) const { (driver().*Destroy)(object); }
};
template <typename Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

}  // namespace nnrun::cuda
