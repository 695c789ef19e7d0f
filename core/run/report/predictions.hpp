#pragma once

#include <functional>
#include <string_view>

#include "train/predict.hpp"

namespace nnrun {

/// Gives `write` the CSV, a piece at a time: the query's time columns, each target in the user's
/// units or labels, if asked each class's probability, and then the spreads, the intervals and the
/// derivatives of those numbers.
void write_predictions(const Prediction& piece, bool probabilities, bool with_header,
                       const std::function<void(std::string_view)>& write);

}  // namespace nnrun
