#include "base/pace.hpp"

#include <algorithm>

namespace nnrun {

void PaceLog::add_first(double seconds, double steps) {
  first_ = {first_.seconds + seconds, first_.steps + steps};
}

void PaceLog::add(double seconds, double steps) {
  later_ = {later_.seconds + seconds, later_.steps + steps};
  if (steps == 0 || steps < most_steps_) return;
  if (steps > most_steps_) paces_.clear();
  most_steps_ = steps;
  paces_.push_back(seconds / steps);
}

std::optional<double> PaceLog::mean_seconds_per_step() const {
  return paces_.empty() ? std::nullopt : std::optional(later_.seconds / later_.steps);
}

std::optional<Pace> PaceLog::usual() const {
  if (paces_.empty()) return std::nullopt;
  std::vector<double> paces = paces_;
  const auto median = paces.begin() + (std::ssize(paces) - 1) / 2;
  std::ranges::nth_element(paces, median);
  return Pace{.seconds_per_step = *median,
              .seconds_timed = *median * most_steps_ * static_cast<double>(paces.size()),
              .seconds_warming_up = std::max(0.0, first_.seconds - *median * first_.steps)};
}

}  // namespace nnrun
