#pragma once

#include "nn/forward.hpp"
#include "nn/loss.hpp"

namespace nnrun::losses {

/// Minus the logarithm of the probability that softmax gives the row's class.
inline Value cross_entropy(const Comparison& row) {
  const Softmax parts = softmax(row.output);
  const Value is_class = row.one_hot();
  const Value picked = sum(select(is_class, parts.shifted, 0));
  const Value loss =
      with_derivative(apply(NNRUN_LOG, {parts.total}) - picked, row.output,
                      [=](Value delta) { return (parts.probabilities - is_class) * delta; });
  return row.unless_missing(loss);
}

}  // namespace nnrun::losses
