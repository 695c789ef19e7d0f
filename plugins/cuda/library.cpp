#include "cuda/library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "sdk/backend.hpp"

namespace nnrun::cuda {

void* load_library(const std::string& file, std::string_view absence) {
  if (void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
  throw sdk::Failure(NNRUN_UNSUPPORTED, fmt::format("{} ({})", absence, dlerror()));
}

void* find_function(void* library, std::string_view owner, const char* name) {
  if (void* function = dlsym(library, name)) return function;
  throw sdk::Failure(NNRUN_UNSUPPORTED, fmt::format("{} is too old: it lacks {}", owner, name));
}

}  // namespace nnrun::cuda
