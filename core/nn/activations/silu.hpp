#pragma once

#include "graph/graph.hpp"

namespace nnrun::activations {

/// x times its sigmoid (Elfwing et al., 2018).
inline Value silu(Value x) {
  const Value gate = sigmoid(x), y = x * gate;
  return with_derivative(y, x, [=](Value delta) { return delta * fma(y, 1 - gate, gate); });
}

}  // namespace nnrun::activations
