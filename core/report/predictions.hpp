#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "data/query.hpp"
#include "data/schema.hpp"

namespace nnrun {

/// What one ensemble says of a query's rows.
struct EnsemblePredictions {
  Schema schema;
  std::vector<double> outputs;  ///< Rows x outputs: scaled targets, or the classes' probabilities
  bool has_spreads = false;
  std::vector<double> spreads;  ///< The members' standard deviation in each

  /// A target in the user's units, or a class's probability.
  double answer(size_t row, size_t output) const {
    const double scaled = outputs[row * schema.output_width() + output];
    return schema.task == Task::regression ? schema.targets[output].scaling.undo(scaled) : scaled;
  }
};

/// Gives `write` the CSV, a piece at a time: the query's time columns, each target in the user's
/// units or labels, if asked each class's probability, and then the spreads of those numbers.
void write_predictions(const Query& query, std::span<const EnsemblePredictions> answers,
                       bool probabilities, const std::function<void(std::string_view)>& write);

}  // namespace nnrun
