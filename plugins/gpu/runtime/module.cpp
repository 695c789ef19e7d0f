#include "gpu/runtime/module.hpp"

#include <algorithm>

namespace nnrun::gpu {
namespace {

struct Walk {
  uint64_t first, end;
  const std::function<void(int, const Iterations&)>& launch;
  Iterations iterations{};

  void over(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      if (step.kernel >= 0) launch(step.kernel, iterations);
      const uint64_t stop = std::min<uint64_t>(step.count, step.ranged ? end : UINT64_MAX);
      for (uint64_t iteration = step.ranged ? first : 0; iteration < stop; ++iteration) {
        iterations[step.depth] = static_cast<int32_t>(iteration);
        over(step.body);
      }
    }
  }
};

double count_launches(const std::vector<Step>& steps) {
  double count = 0;
  for (const Step& step : steps) {
    count += step.kernel >= 0 ? 1 : static_cast<double>(step.count) * count_launches(step.body);
  }
  return count;
}

}  // namespace

void Module::for_each_launch(uint64_t first, uint64_t end,
                             const std::function<void(int, const Iterations&)>& launch) const {
  Walk{first, end, launch}.over(steps);
}

double Module::launches() const { return count_launches(steps); }

bool Module::is_whole(uint64_t first, uint64_t end) const {
  // Only independent loops lie around a ranged one, and those are no steps.
  return std::ranges::all_of(steps, [&](const Step& step) {
    return !step.ranged || (first == 0 && end >= static_cast<uint64_t>(step.count));
  });
}

}  // namespace nnrun::gpu
