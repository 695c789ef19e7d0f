#include "cuda/driver.hpp"

#include <fmt/format.h>

#include "cuda/library.hpp"
#include "sdk/backend.hpp"

namespace nnrun::cuda {
namespace {

void check_with(const Driver& functions, CUresult result, std::string_view doing) {
  if (result == CUDA_SUCCESS) return;
  const char* meaning = nullptr;
  functions.cuGetErrorString(result, &meaning);
  throw sdk::Failure(result == CUDA_ERROR_OUT_OF_MEMORY ? NNRUN_OUT_OF_MEMORY : NNRUN_FAILED,
                     fmt::format("{} while {} (CUDA error {})", meaning ? meaning : "a failure",
                                 doing, static_cast<int>(result)));
}

Driver load_driver() {
  void* library = load_library("libcuda.so.1", "no NVIDIA driver is installed");
  Driver functions{};
  look_up(library, "the NVIDIA driver", "cuDriverGetVersion", functions.cuDriverGetVersion);
  if (functions.cuDriverGetVersion(&functions.version) == CUDA_SUCCESS &&
      functions.version < 12000) {
    throw sdk::Failure(NNRUN_UNSUPPORTED,
                       fmt::format("the NVIDIA driver is for CUDA {}, and 12 is needed; update it, "
                                   "or use --backend=opencl",
                                   functions.version / 1000));
  }
// Through two macros, so that the name is the versioned one that cuda.h maps it to.
#define NNRUN_QUOTE(name) #name
#define NNRUN_LOOK_UP(function) \
  look_up(library, "the NVIDIA driver", NNRUN_QUOTE(function), functions.function);
  NNRUN_CUDA_FUNCTIONS(NNRUN_LOOK_UP)
#undef NNRUN_LOOK_UP
#undef NNRUN_QUOTE
  check_with(functions, functions.cuInit(0), "starting the driver");
  return functions;
}

}  // namespace

const Driver& driver() {
  static const Driver functions = load_driver();
  return functions;
}

void check(CUresult result, std::string_view doing) { check_with(driver(), result, doing); }

}  // namespace nnrun::cuda
