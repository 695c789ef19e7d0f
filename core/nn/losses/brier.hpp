#pragma once

#include "nn/forward.hpp"
#include "nn/loss.hpp"

namespace nnrun::losses {

/// The squared errors of the classes' probabilities, summed.
inline Value brier(const Comparison& row) {
  const Value error = softmax(row.output).probabilities - row.one_hot();
  return row.unless_missing(sum(error * error));
}

}  // namespace nnrun::losses
