#include "train/slicer.hpp"

#include <algorithm>

#include "base/stopwatch.hpp"
#include "runtime/parallel/link.hpp"

namespace nnrun {
namespace {

/// A GPU's queue runs empty once for each slice, which is nothing beside this.
constexpr double seconds_of_a_slice = 0.35;
/// Each slice shuffles all rows and digests the weights again.
constexpr double largest_overhead = 0.02;

/// As on a slow device of its kind. It serves until a slice has been timed.
double guessed_seconds_per_step(const Plan& plan, const Workspace& workspace) {
  const bool is_gpu = workspace.device().info().kind == NNRUN_DEVICE_GPU;
  const double latency = is_gpu ? 1e-5 : 1e-6, weights_per_second = is_gpu ? 1e11 : 2e8;
  const int64_t length = plan.padding.steps;
  const double weights = static_cast<double>(plan.network.product_count() * workspace.members()) *
                         static_cast<double>(plan.members.front().batch);
  return static_cast<double>(length) * (latency + weights / weights_per_second);
}

}  // namespace

Slicer::Slicer(const Plan& plan, const Workspace& workspace, int64_t steps_per_epoch)
    : link_(workspace.link()),
      steps_per_epoch_(steps_per_epoch),
      seconds_wanted_(seconds_of_a_slice) {
  resize(guessed_seconds_per_step(plan, workspace));
}

int64_t Slicer::end_from(int64_t first) const {
  return steps_per_epoch_ - first <= size_ + size_ / 2 ? steps_per_epoch_ : first + size_;
}

bool Slicer::wants_time_of(int64_t steps) {
  // Short epochs can't afford the clock, or a meeting of the ranks, each time.
  constexpr int64_t epochs_between_looks = 16;
  if (steps_per_epoch_ == 1) return false;
  return steps < steps_per_epoch_ || whole_epochs_++ % epochs_between_looks == 0;
}

void Slicer::record(int64_t steps, double seconds, const std::function<void()>& run_no_step) {
  const double seconds_per_step = seconds / static_cast<double>(steps);
  resize(seconds_per_step);
  if (knows_overhead_ || end_from(0) == steps_per_epoch_) return;
  const Stopwatch overhead;
  run_no_step();
  seconds_wanted_ = std::max(seconds_wanted_, overhead.seconds() / largest_overhead);
  knows_overhead_ = true;
  resize(seconds_per_step);
}

void Slicer::resize(double seconds_per_step) {
  const auto most = static_cast<double>(steps_per_epoch_);
  size_ = static_cast<int64_t>(std::clamp(seconds_wanted_ / seconds_per_step, 1.0, most));
  if (link_) size_ = std::ranges::min(link_->rank().all_gather(size_));
}

}  // namespace nnrun
