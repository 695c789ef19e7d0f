#pragma once

#include <cstdint>
#include <functional>

#include "runtime/workspace.hpp"
#include "train/plan.hpp"

namespace nnrun {

/// Cuts a long epoch into slices of steps, so that a run can stop or be checkpointed inside it. A
/// short epoch stays one run of its program. Where the cuts fall changes no bit.
class Slicer {
 public:
  /// Devices that share rows must cut alike, so their slicers are called together.
  Slicer(const Plan& plan, const Workspace& workspace, int64_t steps_per_epoch);

  /// Where the slice ends that starts at step `first`.
  int64_t end_from(int64_t first) const;
  /// Whether it wants to `record` the next slice, which has so many steps.
  bool wants_time_of(int64_t steps);
  /// Learns from the time of a slice. It may call `run_no_step`, to time what each slice repeats.
  void record(int64_t steps, double seconds, const std::function<void()>& run_no_step);

 private:
  void resize(double seconds_per_step);

  const DeviceLink* link_;
  int64_t steps_per_epoch_;
  int64_t size_ = 1;
  double seconds_wanted_;
  bool knows_overhead_ = false;
  int64_t whole_epochs_ = 0;
};

}  // namespace nnrun
