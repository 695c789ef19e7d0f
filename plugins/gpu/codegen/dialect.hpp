#pragma once

#include <string_view>

namespace nnrun::gpu {

/// A kernel language. All kernel text is written once, in the macros of `table`.
struct Dialect {
  std::string_view table;  ///< A file in templates/
  std::string_view file_extension;
};

inline constexpr Dialect opencl_dialect{"dialect_opencl.cl", "cl"};
inline constexpr Dialect cuda_dialect{"dialect_cuda.cu", "cu"};

}  // namespace nnrun::gpu
