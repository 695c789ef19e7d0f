#include "cuda/driver.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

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
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw sdk::Failure(NNRUN_UNSUPPORTED,
                       fmt::format("no NVIDIA driver is installed ({})", dlerror()));
  }
  Driver functions{};
// Through two macros, so that the name is the versioned one that cuda.h maps it to.
#define NNRUN_QUOTE(name) #name
#define NNRUN_LOOK_UP(function) \
  look_up(library, "the NVIDIA driver", NNRUN_QUOTE(function), functions.function);
  NNRUN_CUDA_FUNCTIONS(NNRUN_LOOK_UP)
#undef NNRUN_LOOK_UP
#undef NNRUN_QUOTE
  check_with(functions, functions.cuInit(0), "starting the driver");

  int version = 0;
  check_with(functions, functions.cuDriverGetVersion(&version), "starting the driver");
  if (version / 1000 < CUDA_VERSION / 1000) {
    throw sdk::Failure(NNRUN_UNSUPPORTED,
                       fmt::format("the NVIDIA driver is for CUDA {}, and this backend was built "
                                   "with CUDA {}; update the driver, or use --backend=opencl",
                                   version / 1000, CUDA_VERSION / 1000));
  }
  return functions;
}

}  // namespace

void* find_function(void* library, std::string_view owner, const char* name) {
  if (void* function = dlsym(library, name)) return function;
  throw sdk::Failure(NNRUN_UNSUPPORTED, fmt::format("{} is too old: it lacks {}", owner, name));
}

const Driver& driver() {
  static const Driver functions = load_driver();
  return functions;
}

void check(CUresult result, std::string_view doing) { check_with(driver(), result, doing); }

}  // namespace nnrun::cuda
