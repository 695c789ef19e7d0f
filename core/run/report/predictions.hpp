#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "train/predict.hpp"

namespace nnrun {

/// A column after the query's time columns.
struct PredictionColumn {
  enum class Role { prediction, probability, spread, low, high, outside_range, derivative };

  std::string name;
  Role role;
  std::function<double(size_t row)> at;  ///< For a row that `is_predicted`
  std::span<const std::string> labels;   ///< If it has any, its numbers are their indices
};

/// Each target in the user's units or labels, if asked each class's probability, and then the
/// spreads, the intervals and the derivatives of those numbers. The piece outlives them.
std::vector<PredictionColumn> prediction_columns(const Prediction& piece, bool probabilities);

/// Gives `write` the CSV of the time columns and those, a piece at a time.
void write_predictions(const Prediction& piece, bool probabilities, bool with_header,
                       const std::function<void(std::string_view)>& write);

}  // namespace nnrun
