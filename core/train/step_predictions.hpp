#pragma once

#include <vector>

#include "nn/forward.hpp"
#include "train/model.hpp"

namespace nnrun {

/// A row's or a step's scaled targets or probabilities, for each of `Network::outputs`. A
/// sequence's one prediction is that of its last step. `read_count` is a real: the steps after the
/// warm-up so far, this one included.
std::vector<Value> step_predictions(const Ensemble& ensemble, const Operand& weights,
                                    const Feed& feed, const Operand& read_count);

}  // namespace nnrun
