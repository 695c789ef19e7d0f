#pragma once

#include "graph/graph.hpp"

namespace nnrun::activations {

inline Value leaky_relu(Value x) {
  static constexpr double slope = 0.01;
  const Value y = at_least(x, x * slope);
  return with_derivative(y, x, [y](Value delta) {
    const Value positive = less(0, y);
    return select(positive, delta, delta * slope);
  });
}

}  // namespace nnrun::activations
