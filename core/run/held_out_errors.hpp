#pragma once

#include <span>
#include <vector>

#include "run/report/metrics.hpp"
#include "search/calibration.hpp"

namespace nnrun {

/// Gathers the rows that a model's intervals are calibrated on, a block at a time.
class HeldOutErrors {
 public:
  /// The scoring outlives it.
  explicit HeldOutErrors(const Scoring& scoring);

  /// `predictions_of` the rows from `first_row` on.
  void add(size_t first_row, std::span<const double> predictions);
  /// One for each target, or none if all would be empty.
  std::vector<Calibration> calibrations() &&;

 private:
  const Scoring& scoring_;
  std::vector<std::vector<search::HeldOut>> rows_;  ///< For each target
  size_t stride_, rows_seen_ = 0;
};

}  // namespace nnrun
