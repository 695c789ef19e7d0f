#include "bench/training_time.hpp"

#include <algorithm>
#include <memory>

#include "run/check/startup_check.hpp"
#include "train/epoch_loop.hpp"

namespace nnrun::bench {
namespace {

constexpr double seconds_for_steps = 0.1, seconds_for_epochs = 0.4;
constexpr size_t validation_part = 1;

std::optional<double> time_whole_epochs(const RunPlan& run_plan, const Device& device) {
  const int64_t most = std::max<int64_t>(2, *run_plan.job.train.epochs);
  EpochLoop loop(run_plan, device, {},
                 [&](size_t, const History& history, bool) { return history.epochs() < most; });
  loop.run_epoch();
  const Stopwatch clock;
  while (loop.run_epoch() && clock.seconds() < seconds_for_epochs) {
  }
  return loop.seconds_per_step();
}

/// The forward pass alone over the validation rows, as one of many in the device's queue.
double time_inference(StepTimer& timer) {
  constexpr int64_t most_passes = 256;
  const Device& device = timer.workspace().device();
  const Evaluator evaluator(Evaluation(timer.plan(), false), timer.workspace());
  const auto infer = [&](int64_t count) {
    for (int64_t pass = 0; pass < count; ++pass) evaluator.run(validation_part);
  };
  infer(1);  // It waits for the compiler.
  return timer.waves() * usual_seconds_for_each(device, most_passes, seconds_for_steps, infer);
}

/// All but the steps and the validation of the run.
Breakdown break_down(StepTimer& timer, double seconds_per_step, int64_t threads,
                     Observer& observer) {
  const Plan& plan = timer.plan();
  const Device& device = timer.workspace().device();
  Breakdown found;
  const Stopwatch preparing;
  auto evaluator = std::make_unique<Evaluator>(Evaluation(plan), timer.workspace());
  // Some drivers finish compiling a kernel when it first runs.
  double compiling =
      timer.seconds_compiling() + preparing.seconds() +
      std::max(0.0, timer.seconds_of_first_step() - seconds_per_step) / timer.waves();
  if (plan.validates) {
    const auto validate = [&](int64_t) { evaluator->losses(validation_part, plan.feedback_mode); };
    const double first = seconds_for_each(device, 1, 0, validate);
    const double usual = usual_seconds_for_each(device, 1, seconds_for_steps, validate);
    compiling += std::max(0.0, first - usual);
    found.seconds_per_validation = timer.waves() * usual;
    evaluator.reset();  // There may be no room for two.
    found.seconds_per_inference = time_inference(timer);
  }
  const Stopwatch checking;
  checking::check_for_training(plan, device, threads, observer);
  found.run = {{"copying data", timer.seconds_copying()},
               {"compiling", compiling},
               {"start-up check", checking.seconds()}};
  found.step = time_step_parts(timer);
  return found;
}

}  // namespace

TrainingTime time_training(const RunPlan& run_plan, const Device& device, bool breaks_down,
                           Observer& observer) {
  TrainingTime timed;
  {
    StepTimer timer(run_plan, device);
    timed.digests = timer.digests();
    timed.seconds_per_step = timer.seconds_per_step(seconds_for_steps);
    if (breaks_down)
      timed.breakdown =
          break_down(timer, timed.seconds_per_step, *run_plan.job.backend.threads, observer);
  }
  // A longer epoch is all steps.
  const auto steps = static_cast<double>(run_plan.plans.front().steps);
  if (timed.seconds_per_step * steps < seconds_for_epochs) {
    timed.seconds_per_step = time_whole_epochs(run_plan, device).value_or(timed.seconds_per_step);
  }
  if (!breaks_down) return timed;
  const auto epochs = static_cast<double>(*run_plan.job.train.epochs);
  timed.breakdown->run.push_back({"steps", epochs * steps * timed.seconds_per_step});
  if (const auto seconds = timed.breakdown->seconds_per_validation) {
    timed.breakdown->run.push_back({"validation", epochs * *seconds});
  }
  return timed;
}

}  // namespace nnrun::bench
