#pragma once

#include "graph/graph.hpp"

namespace nnrun::activations {

/// x tanh(softplus(x)) (Misra, 2020), from one exponential: the tanh is n / (n + 2), with
/// n = e^x (e^x + 2).
inline Value mish(Value x) {
  const Value power = exp(at_most(x, 30));
  const Value n = power * (power + 2), inverse = 1 / (n + 2), gate = n * inverse;
  // Taken on the way forward, the slope is one value to keep in place of four.
  const Value slope_of_gate = (power * inverse) * ((power + 1) * inverse) * 4;
  const Value slope = fma(at_most(x, 30), slope_of_gate, gate);
  return with_derivative(x * gate, x, [slope](Value delta) { return delta * slope; });
}

}  // namespace nnrun::activations
