#pragma once

#include "graph/graph.hpp"

namespace nnrun::activations {

/// log(1 + e^x), in a form that can't overflow.
inline Value softplus(Value x) {
  const Value tail = apply(NNRUN_LOG1P, {exp(-abs(x))});
  return with_derivative(at_least(x, 0) + tail, x, [x](Value delta) { return delta * sigmoid(x); });
}

}  // namespace nnrun::activations
