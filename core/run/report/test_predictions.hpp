#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "run/report/metrics.hpp"

namespace nnrun {

/// Where a split's row came from.
struct RowOrigin {
  std::string file;  ///< Its name, or empty
  size_t row = 0;    ///< Among that file's rows of data, from 1
};

/// What one ensemble predicts for its test rows.
struct TestPredictions {
  Scoring scoring;
  std::vector<double> values;  ///< The `predictions_of` all rows, if any is scored
  /// A line is a row, or for a forecast each step ahead of each row.
  std::function<RowOrigin(size_t line)> origin_of;
};

/// The SHA-256 of the scored rows' numbers and measured values, which is the same for runs whose
/// test scores compare. Empty without such rows.
std::string digest_of(std::span<const TestPredictions> ensembles);

/// Gives `write` predictions.csv, a piece at a time: a line for each row that any ensemble scores,
/// in the order of their origins. It names the file if rows may come from several.
void write_test_predictions(std::span<const TestPredictions> ensembles, bool has_several_files,
                            const std::function<void(std::string_view)>& write);

}  // namespace nnrun
