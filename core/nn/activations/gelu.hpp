#pragma once

#include <numbers>

#include "graph/graph.hpp"

namespace nnrun::activations {

/// x times the normal distribution's function of x (Hendrycks and Gimpel, 2016).
inline Value gelu(Value x) {
  static constexpr double root_half = std::numbers::sqrt2 / 2;
  const Value below = apply(NNRUN_ERFC, {x * -root_half}) * 0.5;
  return with_derivative(x * below, x, [x, below](Value delta) {
    const Value bell = x * exp(x * x * -0.5);
    return delta * fma(bell, root_half * std::numbers::inv_sqrtpi, below);
  });
}

}  // namespace nnrun::activations
