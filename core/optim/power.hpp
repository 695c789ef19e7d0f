#pragma once

#include <cstdint>

namespace nnrun {

/// By squaring: unlike std::pow, it gives the same bits on every host.
inline double power(double base, int64_t exponent) {
  double result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) result *= base;
  }
  return result;
}

}  // namespace nnrun
