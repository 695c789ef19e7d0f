#pragma once

#include <span>
#include <string>
#include <vector>

#include "run/report/metrics.hpp"
#include "run/report/points.hpp"
#include "train/intervals.hpp"

namespace nnrun {

/// How one target's intervals do on the test rows.
struct Coverage {
  static constexpr double level = 0.9;

  std::string target;
  double rows = 0, covered = 0;
  double mean_width = 0;
  /// Levels as x, and the shares that they cover as y. Only of the first few targets.
  std::vector<Point> curve;
};

/// Adds those of an ensemble's targets that have a scored row. `predictions` are the
/// `predictions_of` all rows.
void add_coverage(std::vector<Coverage>& all, const Scoring& scoring,
                  std::span<const double> predictions, std::span<const Calibration> calibrations);

/// Of all their rows together.
double covered_share(std::span<const Coverage> all);

}  // namespace nnrun
