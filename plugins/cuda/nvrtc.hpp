#pragma once

#include <nvrtc.h>

#include <string>
#include <vector>

// An architecture is a compute capability times ten: 90 for an H100.
namespace nnrun::cuda {

#define NNRUN_NVRTC_FUNCTIONS(X) \
  X(nvrtcCompileProgram)         \
  X(nvrtcCreateProgram)          \
  X(nvrtcDestroyProgram)         \
  X(nvrtcGetCUBIN)               \
  X(nvrtcGetCUBINSize)           \
  X(nvrtcGetErrorString)         \
  X(nvrtcGetNumSupportedArchs)   \
  X(nvrtcGetPTX)                 \
  X(nvrtcGetPTXSize)             \
  X(nvrtcGetProgramLog)          \
  X(nvrtcGetProgramLogSize)      \
  X(nvrtcGetSupportedArchs)      \
  X(nvrtcVersion)

/// One version of NVIDIA's compiler. Several may be loaded at once.
struct Nvrtc {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define NNRUN_DECLARE(function) decltype(&::function) function;
  NNRUN_NVRTC_FUNCTIONS(NNRUN_DECLARE)
#undef NNRUN_DECLARE
  int major = 0, minor = 0;
  std::vector<int> architectures;  ///< In ascending order

  /// Such as "NVRTC 13.0".
  std::string name() const;
  /// Throws sdk::Failure unless `result` is NVRTC_SUCCESS.
  void check(nvrtcResult result) const;
};

/// The file in NNRUN_NVRTC, or else the names of the versions that nnrun knows, newest first.
std::vector<std::string> nvrtc_files();

/// The first of `files` that compiles for the GPU, and whose code a driver for that major version
/// of CUDA loads. Throws sdk::Failure with what is wrong with each, and the way out.
Nvrtc choose_nvrtc(int architecture, int driver_major,
                   const std::vector<std::string>& files = nvrtc_files());

}  // namespace nnrun::cuda
