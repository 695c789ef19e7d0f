#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "run/report/metrics.hpp"

namespace nnrun {

/// Which classes a split's rows were taken for.
struct Confusion {
  struct Row {
    std::string label;
    int64_t actual = 0, predicted = 0;  ///< How many rows have this class, and were given it
    std::vector<int64_t> taken_for;     ///< Each of `rows`, and last any other class or none
  };

  std::string target, split;
  size_t classes = 0;     ///< With those that only these rows have
  std::vector<Row> rows;  ///< Of many classes, those with the most mistakes
};

/// `predictions` are the `predictions_of` all its rows.
Confusion confusion_of(const Scoring& scoring, std::span<const double> predictions);

}  // namespace nnrun
