#include "train/intervals.hpp"

#include <algorithm>
#include <cmath>

#include "nnrun/math.h"

namespace nnrun {
namespace {

/// A new error falls below the one of rank r in a share r / (rows + 1) of cases, whatever their
/// distribution.
class ErrorQuantiles {
 public:
  explicit ErrorQuantiles(const ErrorGroup& group)
      : values_(group.quantiles),
        ranks_(kept_ranks(group.rows)),
        end_(static_cast<double>(group.rows + 1)) {}

  /// Equal tails, unless the interval has to move to take in the prediction.
  std::array<double, 2> reaches(double level) const {
    const double zero = rank_of_zero(), inside = level * end_;
    const double below = std::clamp((end_ - inside) / 2, zero - inside, zero);
    return {std::max(-at(below, end_ - below), 0.0),
            std::max(at(below + inside, end_ - inside - below), 0.0)};
  }

 private:
  double rank(size_t place) const { return static_cast<double>(ranks_[place]); }

  double rank_of_zero() const {
    const size_t next = std::ranges::lower_bound(values_, 0.0) - values_.begin();
    if (next == 0 || next == values_.size()) return next == 0 ? 1 : end_ - 1;
    const double share = values_[next - 1] / (values_[next - 1] - values_[next]);
    return rank(next - 1) + share * (rank(next) - rank(next - 1));
  }

  /// Beyond the last error, the tail is exponential, with the scale that the last few suggest.
  double beyond(const auto& outermost, double rank_from_end) const {
    const int few = static_cast<int>(std::min(6.0, end_ / 2));
    double harmonic = 0;
    for (int rank = 1; rank < few; ++rank) harmonic += 1.0 / rank;
    const double scale = (outermost[0] - outermost[few - 1]) / harmonic;
    return outermost[0] - scale * nnrun_log_f64(std::max(rank_from_end, 0x1p-60));
  }

  double at(double from_below, double from_above) const {
    if (from_below <= 1) return beyond(values_.begin(), from_below);
    if (from_above <= 1) return beyond(values_.rbegin(), from_above);
    size_t next = 1;
    while (next + 1 < ranks_.size() && rank(next) < from_below) ++next;
    const double share = (from_below - rank(next - 1)) / (rank(next) - rank(next - 1));
    return values_[next - 1] + share * (values_[next] - values_[next - 1]);
  }

  const std::vector<double>& values_;
  std::vector<int64_t> ranks_;
  double end_;
};

struct KnotReach {
  double knot;
  std::array<double, 2> sides;
};

std::vector<KnotReach> reaches_of(const Calibration& calibration, double level) {
  if (calibration.empty()) return {{0, {HUGE_VAL, HUGE_VAL}}};
  // The quantiles keep four digits. Where many errors are alike, as those of a load that is off and
  // predicted nearly so, an interval that is short by the fifth would miss them all.
  constexpr double slack = 1.001;
  std::vector<KnotReach> all;
  for (const ErrorGroup& group : calibration) {
    const auto [below, above] = ErrorQuantiles(group).reaches(level);
    for (size_t place = 0; const double scale : group.scales)
      all.push_back({group.knots[place++], {slack * scale * below, slack * scale * above}});
  }
  return all;
}

}  // namespace

std::vector<int64_t> kept_ranks(int64_t rows) {
  std::vector<int64_t> ranks;
  for (int64_t rank = 1; 2 * rank <= rows + 1; rank += std::max<int64_t>(rank / 3, 1)) {
    ranks.push_back(rank);
    if (2 * rank <= rows) ranks.push_back(rows + 1 - rank);
  }
  std::ranges::sort(ranks);
  return ranks;
}

double highest_calibrated_level(const Calibration& calibration) {
  const auto fewest = std::ranges::min_element(calibration, {}, &ErrorGroup::rows);
  return 1 - 2 / static_cast<double>(fewest->rows + 1);
}

Intervals::Intervals(std::span<const Calibration> calibrations, double level) {
  std::vector<std::vector<KnotReach>> all;
  for (const Calibration& calibration : calibrations)
    ramps = std::max(ramps, all.emplace_back(reaches_of(calibration, level)).size() - 1);
  for (std::vector<KnotReach>& own : all) {
    own.resize(ramps + 1, KnotReach(own.back()));
    for (size_t side = 0; side < sides.size(); ++side)
      sides[side].starts.push_back(own.front().sides[side]);
    for (size_t ramp = 0; ramp < ramps; ++ramp) {
      const double width = widths.emplace_back(own[ramp + 1].knot - own[ramp].knot);
      knots.push_back(own[ramp].knot);
      for (size_t side = 0; side < sides.size(); ++side) {
        const double rise = own[ramp + 1].sides[side] - own[ramp].sides[side];
        sides[side].slopes.push_back(width > 0 ? rise / width : 0);
      }
    }
  }
}

Limits Intervals::around(size_t target, double prediction, Limits bounds) const {
  double below = sides[0].starts[target], above = sides[1].starts[target];
  for (size_t ramp = target * ramps; ramp < (target + 1) * ramps; ++ramp) {
    const double run = Limits{0, widths[ramp]}.clip(prediction - knots[ramp]);
    below += sides[0].slopes[ramp] * run;
    above += sides[1].slopes[ramp] * run;
  }
  return {bounds.clip(prediction - (below > 0 ? below : 0)),
          bounds.clip(prediction + (above > 0 ? above : 0))};
}

}  // namespace nnrun
