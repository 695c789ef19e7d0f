#include "run/report/number_scores.hpp"

#include <fmt/format.h>

namespace nnrun {

void NumberScorer::Ends::add(double value) {
  at_low = value < low ? 1 : at_low + (value == low ? 1 : 0);
  at_high = value > high ? 1 : at_high + (value == high ? 1 : 0);
  low = std::min(low, value);
  high = std::max(high, value);
}

void NumberScorer::add(double predicted, double measured) {
  sums_.add(predicted, measured);
  const double distance = measured - mean_;
  mean_ += distance / sums_.count;
  deviations_ += distance * (measured - mean_);
  predicted_.add(predicted);
  measured_.add(measured);
  on_.add(predicted > on_above_, measured > on_above_);
}

double NumberScorer::r2() const {
  if (sums_.count < 2 || std::isnan(sums_.squares)) return NAN;
  return sums_.squares == 0 ? 1 : deviations_ == 0 ? 0 : 1 - sums_.squares / deviations_;
}

std::string NumberScorer::deadness() const {
  constexpr double fewest_rows = 10;
  const double count = sums_.count;
  if (count < fewest_rows || !std::isfinite(sums_.squares) || deviations_ == 0) return "";
  const double usual = predicted_.at_low >= predicted_.at_high ? predicted_.low : predicted_.high;
  if (predicted_.low == predicted_.high) return fmt::format("is always {:.4g}", usual);
  // One far outlier among the targets is no fault of the output's.
  const double farthest = std::max(measured_.high - mean_, mean_ - measured_.low);
  const bool is_flat = farthest * farthest < deviations_ / 3 &&
                       predicted_.high - predicted_.low < 1e-3 * std::sqrt(deviations_ / count);
  if (is_flat || 100 * (count - predicted_.at_one_end()) < count - measured_.at_one_end())
    return fmt::format("is all but always {:.4g}", usual);
  if (on_.predicted == 0 && on_.actual > 0)
    return fmt::format("is never on, above {:.6g}", on_above_);
  const bool has_many_peaks = is_never_negative() && measured_.high < sums_.measured / 3;
  if (has_many_peaks && predicted_.high < measured_.high / 10 &&
      sums_.errors < -0.9 * sums_.measured)
    return "stays near 0, with under a tenth of the total";
  return "";
}

}  // namespace nnrun
