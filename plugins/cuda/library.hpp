#pragma once

#include <string>
#include <string_view>

// NVIDIA's libraries are loaded when first needed, so that one build serves any of their versions,
// and loads and can explain itself on a machine without them.
namespace nnrun::cuda {

/// Loads it for good. Throws sdk::Failure, with `absence` and the loader's reason, if it can't.
void* load_library(const std::string& file, std::string_view absence);

/// Throws sdk::Failure, which calls `owner` too old, where the library lacks the function.
void* find_function(void* library, std::string_view owner, const char* name);

template <typename Function>
void look_up(void* library, std::string_view owner, const char* name, Function& function) {
  function = reinterpret_cast<Function>(find_function(library, owner, name));
}

}  // namespace nnrun::cuda
