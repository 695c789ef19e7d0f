#pragma once

#include <algorithm>
#include <cmath>

#include "nn/loss.hpp"

namespace nnrun::losses {

/// Half the square up to `huber_delta`, and linear beyond (Huber, 1964).
inline Value huber(const Comparison& row) {
  const Value error = row.error();
  const Value slope = at_most(at_least(error, -row.huber_delta), row.huber_delta);
  return with_derivative(slope * fma(slope, -0.5, error), error,
                         [slope](Value delta) { return delta * slope; });
}

inline double huber_of_numbers(double output, double target, double delta) {
  const double size = std::abs(output - target), near = std::min(size, delta);
  return near * (size - near / 2);
}

}  // namespace nnrun::losses
