#include "bench/step_timer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "training/cohort.hpp"
#include "training/rows.hpp"

namespace nnrun::bench {
namespace {

std::vector<uint64_t> seeds_of_a_wave(const Plan& plan, const Device& device) {
  std::vector<uint64_t> seeds(cohort_size(plan, device, *plan.job.ensemble.members));
  std::iota(seeds.begin(), seeds.end(), *plan.job.seed);
  return seeds;
}

}  // namespace

double seconds_for_each(const Device& device, int64_t most, double budget,
                        const std::function<void(int64_t)>& run) {
  constexpr int64_t growth = 4;
  device.finish();
  const Stopwatch all;
  double least = INFINITY;
  int64_t count = 1;
  do {
    const Stopwatch one;
    run(count);
    device.finish();
    const double seconds = one.seconds();
    least = std::min(least, seconds / static_cast<double>(count));
    if (seconds * growth * 2 < budget) count = std::min(most, count * growth);
  } while (all.seconds() < budget);
  return least;
}

StepTimer::StepTimer(const Ensemble& ensemble, const Device& device)
    : plan_(ensemble.plans.front()),
      workspace_(load_workspace(plan_, device, seeds_of_a_wave(plan_, device))),
      waves_(static_cast<double>(ensemble.members()) / static_cast<double>(workspace_.members())) {
  const auto lap = [&] {
    device.finish();
    return std::exchange(clock_, {}).seconds();
  };
  copying_ = lap();
  trainer_ = make_trainer(plan_, workspace_);
  compiling_ = lap();
  for (const EpochResult& result : take_first_step()) digests_.push_back(result.digest);
  first_step_ = lap();
}

std::vector<EpochResult> StepTimer::take_first_step() {
  if (minibatch() == nullptr) return trainer_->run_epoch(epoch_++);
  minibatch()->begin_epoch(0);
  minibatch()->run_steps(0, 1);
  return minibatch()->results();
}

double StepTimer::seconds_per_step(double budget) {
  const auto run = [&](int64_t steps) {
    if (minibatch() != nullptr) return minibatch()->run_steps(0, steps);
    trainer_->run_epoch(epoch_++);
  };
  return waves_ * seconds_for_each(workspace_.device(), trainer_->steps_per_epoch(), budget, run);
}

}  // namespace nnrun::bench
