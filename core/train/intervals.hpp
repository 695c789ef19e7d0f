#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "data/schema.hpp"

// Prediction intervals, from what a model keeps of its held-out errors. docs/intervals.md has the
// method.
namespace nnrun {

/// The errors, measured less predicted, of the rows whose predictions lie in one range.
struct ErrorGroup {
  static constexpr int64_t fewest_rows = 8;

  /// Rising predictions, and the usual size of an error at each.
  std::vector<double> knots, scales;
  int64_t rows = 0;
  std::vector<double> quantiles;  ///< Of the errors over their scale, at `kept_ranks(rows)`
};

/// Of one target, by rising prediction. Empty if it has too few errors: any value is then possible.
using Calibration = std::vector<ErrorGroup>;

/// Which of so many sorted errors are kept, from 1: all at both ends, and ever fewer in between.
std::vector<int64_t> kept_ranks(int64_t rows);

/// The highest level that needs no extrapolation beyond the largest errors.
double highest_calibrated_level(const Calibration& calibration);

/// The intervals of one level. How far they reach below and above a prediction is piecewise linear
/// in it: a start, plus a ramp between each two knots. Exports repeat `around`, step for step.
struct Intervals {
  struct Side {
    std::vector<double> starts;  ///< For each target
    std::vector<double> slopes;
  };

  /// One calibration for each target. The level lies between 0 and 1.
  Intervals(std::span<const Calibration> calibrations, double level);

  /// It holds the prediction, and stays within the bounds.
  Limits around(size_t target, double prediction, Limits bounds) const;

  size_t ramps = 1;                   ///< For each target; some may be flat
  std::vector<double> knots, widths;  ///< Targets x ramps, as `slopes` is
  std::array<Side, 2> sides;          ///< Below and above
};

}  // namespace nnrun
