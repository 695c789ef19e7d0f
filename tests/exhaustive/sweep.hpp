#pragma once

#include <span>
#include <string_view>

namespace nnrun {

struct WorstCase {
  double ulp = 0;
  float input = 0;
};

struct SweptFunction {
  std::string_view name;
  double bound_ulp;
  /// Compares all 2^32 inputs with the C library's double precision.
  WorstCase (*sweep)(unsigned threads);
};

std::span<const SweptFunction> swept_functions();

}  // namespace nnrun
