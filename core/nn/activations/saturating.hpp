#pragma once

#include "graph/graph.hpp"

namespace nnrun::activations {

/// `x` within `low` and 1.
inline Value saturated(Value x, double low) {
  const Value y = at_most(at_least(x, low), 1);
  return with_derivative(y, x, [y, low](Value delta) {
    return select(less(low, y), select(less(y, 1), delta, 0), 0);
  });
}

inline Value hardtanh(Value x) { return saturated(x, -1); }
inline Value satlin(Value x) { return saturated(x, 0); }
inline Value softsign(Value x) { return x / (1 + abs(x)); }

}  // namespace nnrun::activations
