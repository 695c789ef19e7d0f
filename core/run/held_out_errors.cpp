#include "run/held_out_errors.hpp"

#include <algorithm>
#include <cmath>

namespace nnrun {
namespace {

/// A forecast weighs each series by the inverse of its variance.
bool has_unlike_series(const Scoring& scoring) {
  constexpr double widest_ratio = 16;
  const Matrix& weights = scoring.split.weights;
  if (!scoring.schema.forecast || weights.empty()) return false;
  double least = HUGE_VAL, most = 0;
  for (size_t row = 0; row < scoring.split.rows; ++row) {
    least = std::min(least, weights.at(row, 0));
    most = std::max(most, weights.at(row, 0));
  }
  return most > widest_ratio * least;
}

}  // namespace

HeldOutErrors::HeldOutErrors(const Scoring& scoring)
    : scoring_(scoring), rows_(scoring.schema.targets.size()) {
  // More rows would hardly change a calibration.
  const size_t most = std::clamp<size_t>((1 << 21) / rows_.size(), 1 << 11, 1 << 16);
  size_t count = 0;
  for (size_t row = 0; row < scoring.split.rows; ++row) count += scoring.counts(row) ? 1 : 0;
  stride_ = std::max<size_t>((count + most - 1) / most, 1);
}

void HeldOutErrors::add(size_t first_row, std::span<const double> predictions) {
  const Matrix& weights = scoring_.split.weights;
  for (size_t row = first_row; !predictions.empty();
       ++row, predictions = predictions.subspan(rows_.size())) {
    if (!scoring_.counts(row) || (!weights.empty() && weights.at(row, 0) == 0)) continue;
    // By the golden ratio, since every nth row could be the same hour of each day.
    if ((++rows_seen_ * 0x9E3779B97F4A7C15) > UINT64_MAX / stride_) continue;
    for (size_t target = 0; target < rows_.size(); ++target) {
      const double measured = scoring_.measured(row, target);
      if (!std::isnan(measured)) rows_[target].push_back({predictions[target], measured});
    }
  }
}

std::vector<Calibration> HeldOutErrors::calibrations() && {
  std::vector<Calibration> all;
  all.reserve(rows_.size());
  const bool mixes_sizes = has_unlike_series(scoring_);
  for (std::vector<search::HeldOut>& rows : rows_)
    all.push_back(search::calibrate(std::move(rows), mixes_sizes));
  if (std::ranges::all_of(all, &Calibration::empty)) all.clear();
  return all;
}

}  // namespace nnrun
