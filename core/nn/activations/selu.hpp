#pragma once

#include "graph/graph.hpp"

namespace nnrun::activations {

/// The scaled exponential linear unit (Klambauer et al., 2017).
inline Value selu(Value x) {
  static constexpr double scale = 1.0507009873554805, depth = scale * 1.6732632423543772;
  const Value y = select(less(0, x), x * scale, fma(exp(at_most(x, 0)), depth, -depth));
  return with_derivative(y, x,
                         [y](Value delta) { return delta * select(less(0, y), scale, y + depth); });
}

}  // namespace nnrun::activations
