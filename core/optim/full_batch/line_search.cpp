#include "optim/full_batch/line_search.hpp"

#include <algorithm>
#include <cmath>

namespace nnrun {
namespace {

constexpr double share_of_decrease = 1e-4, share_of_slope = 0.9;
constexpr size_t most_trials = 20;
constexpr double widening = 4;

/// The minimum of the cubic through both, kept a tenth of their distance from each.
double step_between(const Trial& best, const Trial& other) {
  const double width = other.step - best.step;
  if (!std::isfinite(other.loss)) return best.step + width / 10;
  const double bend = best.slope + other.slope - 3 * (other.loss - best.loss) / width;
  const double root = std::copysign(std::sqrt(bend * bend - best.slope * other.slope), width);
  const double share = 1 - (other.slope + root - bend) / (other.slope - best.slope + 2 * root);
  return best.step + width * (std::isfinite(share) ? std::clamp(share, 0.1, 0.9) : 0.5);
}

}  // namespace

bool lowers_enough(const LineStart& start, const Trial& trial) {
  return trial.loss < start.loss &&
         trial.loss <= start.loss + share_of_decrease * trial.step * start.slope;
}

std::optional<double> search_line(const LineStart& start, double first_step,
                                  std::span<const Trial> trials) {
  if (!(start.slope < 0) || trials.size() > most_trials) return std::nullopt;
  if (trials.empty()) return first_step;
  // A minimum lies between these two.
  Trial best{0, start.loss, start.slope};
  std::optional<Trial> other;
  for (const Trial& trial : trials) {
    if (!lowers_enough(start, trial) || trial.loss >= best.loss) {
      other = trial;
      continue;
    }
    if (std::abs(trial.slope) <= -share_of_slope * start.slope) return std::nullopt;
    if (trial.slope * (other ? other->step - best.step : 1) >= 0) other = best;
    best = trial;
  }
  if (trials.size() < most_trials) return other ? step_between(best, *other) : widening * best.step;
  const bool must_return = best.step != 0 && best.step != trials.back().step;
  return must_return ? std::optional(best.step) : std::nullopt;
}

}  // namespace nnrun
