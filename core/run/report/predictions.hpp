#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "train/predict.hpp"

namespace nnrun {

/// Gives `write` the CSV, a piece at a time: the query's time columns, each target in the user's
/// units or labels, if asked each class's probability, and then the spreads of those numbers.
void write_predictions(const Query& query, std::span<const EnsemblePredictions> answers,
                       bool probabilities, const std::function<void(std::string_view)>& write);

}  // namespace nnrun
