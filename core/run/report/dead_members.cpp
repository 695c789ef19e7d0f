#include "run/report/dead_members.hpp"

#include <fmt/format.h>

namespace nnrun {

void DeadMembers::add(size_t member, const OutputBlock& block) {
  // A forecast's members all start from one linear fit.
  if (scoring_.schema.task != Task::regression || scoring_.schema.forecast) return;
  const size_t width = scoring_.schema.targets.size();
  ranges_[member].resize(width);
  for (size_t row = 0; row < block.values.size() / width; ++row) {
    for (size_t target = 0; target < width && scoring_.is_scored[block.rows_before + row]; ++target)
      ranges_[member][target].include(block.values[row * width + target]);
  }
}

void DeadMembers::add_to(Metrics& metrics) const {
  for (size_t target = 0; target < ranges_.front().size(); ++target) {
    const auto dead = std::ranges::count_if(
        ranges_, [&](const std::vector<Interval>& own) { return own[target].span() == 0; });
    if (dead == 0 || dead == std::ssize(ranges_)) continue;
    metrics.dead.emplace_back(
        scoring_.schema.targets[target].name,
        fmt::format("by {} of the {} members is constant", dead, ranges_.size()));
  }
}

}  // namespace nnrun
