#pragma once

#include <cuda.h>

#include <memory>
#include <string_view>
#include <type_traits>

// The CUDA driver, loaded when first needed, so that the plugin loads and can explain itself on a
// machine without one.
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
  X(cuMemFree)                   \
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
};

/// Initialised. Throws sdk::Failure with the reason where there is no driver or GPU.
const Driver& driver();

/// Throws sdk::Failure unless `result` is CUDA_SUCCESS. `doing` completes "while ...".
void check(CUresult result, std::string_view doing);

/// Throws sdk::Failure, which calls `owner` too old, where the library lacks the function.
void* find_function(void* library, std::string_view owner, const char* name);

template <typename Function>
void look_up(void* library, std::string_view owner, const char* name, Function& function) {
  function = reinterpret_cast<Function>(find_function(library, owner, name));
}

template <auto Destroy>
struct Destroyer {
  void operator()(auto* object) const { (driver().*Destroy)(object); }
};
template <typename Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

}  // namespace nnrun::cuda
