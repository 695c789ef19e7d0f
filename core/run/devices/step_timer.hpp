#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <optional>
#include "base/stopwatch.hpp"
#include "train/minibatch_trainer.hpp"
#include "train/plan.hpp"

namespace nnrun::bench {

using Run = std::function<void(int64_t count)>;

/// The least time that one of something took, in runs of growing counts up to `most`. It runs at
/// least once, and starts no run after `budget` seconds.
double seconds_for_each(const Device& device, int64_t most, double budget, const Run& run);
/// The same, but the median of the runs with the last count.
double usual_seconds_for_each(const Device& device, int64_t most, double budget, const Run& run);

uint64_t digest_of(std::span<const std::byte> bytes);

/// The first steps of a job on one device, for as many members as train there at a time.
class StepTimer {
 public:
  /// Copies the data, compiles, and takes the first step.
  StepTimer(const SessionPlan& session, const Device& device);

  /// For a step of all the job's members.
  double seconds_per_step(double budget);

  const Plan& plan() const { return plan_; }
  Workspace& workspace() { return workspace_; }
  /// Null where the optimizer takes all rows at once.
  MinibatchTrainer* minibatch() { return dynamic_cast<MinibatchTrainer*>(trainer_.get()); }
  /// How many times the members here go into all of the job's.
  double waves() const { return waves_; }
  /// Of each member's weights and optimizer's state. Adam's first weights alone would hide an
  /// error.
  std::vector<uint64_t> digests() const;
  double seconds_copying() const { return copying_; }
  double seconds_compiling() const { return compiling_; }
  /// For all the job's members too. It includes the device's warming up.
  double seconds_of_first_step() const { return waves_ * first_step_; }

 private:
  void run_steps(int64_t count);

  Stopwatch clock_;
  Plan plan_;
  Workspace workspace_;
  std::unique_ptr<Trainer> trainer_;
  double waves_;
  double copying_ = 0, compiling_ = 0, first_step_ = 0;
  int64_t epoch_ = 0;
};

/// A job with the same steps on its first few batches of rows, which is quicker to bring onto a
/// device. There is none where that would save little, or where a step needs all the rows.
std::optional<SessionPlan> first_batches_of(const SessionPlan& session);

}  // namespace nnrun::bench
