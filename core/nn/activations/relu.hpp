#pragma once

#include "graph/graph.hpp"

namespace nnrun::activations {

inline Value relu(Value x) {
  const Value y = at_least(x, 0);
  return with_derivative(y, x, [y](Value delta) { return select(y, delta, 0); });
}

}  // namespace nnrun::activations
