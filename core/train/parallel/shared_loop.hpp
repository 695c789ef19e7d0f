#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "report/summary.hpp"
#include "train/epoch_loop.hpp"
#include "train/parallel/link.hpp"

namespace nnrun {

/// Whether each of so many devices gets members of its own. If not, they share every sum over rows.
inline bool deals_members(const RunPlan& run_plan, int64_t devices) {
  return devices > 1 && std::cmp_greater_equal(run_plan.members(), devices);
}

/// One rank's epoch loop, in step with those of the others. The first rank's learns all that the
/// others' members do. All ranks make theirs together, and then run them.
class SharedLoop {
 public:
  /// The ensemble and the rank outlive it.
  SharedLoop(const RunPlan& run_plan, const Rank& rank, const Device& device,
             std::vector<MemberState> states);

  /// What the first rank does between epochs, and between the slices of a long one.
  struct Duties {
    std::function<void(const Progress&)> show = [](const Progress&) {};
    std::function<bool()> wants_states = [] { return false; };
    /// Follows once they are parked, and is told how many seconds that took.
    std::function<void(double)> save_states = [](double) {};
    /// All ranks have agreed to stop for a signal.
    std::function<void()> begin_to_stop = [] {};
  };
  /// Runs until all members have ended, and then returns 0, or until any rank has a stop signal,
  /// and returns that. Either way the states are parked. Throws DivergenceError.
  int run(const Duties& duties);

  EpochLoop& loop() { return loop_; }
  const std::vector<DeviceSummary>& devices() const { return devices_; }
  /// What stands in the way of the devices' speed.
  const std::vector<std::string>& warnings() const { return warnings_; }
  std::optional<double> seconds_per_step() const { return seconds_per_step_; }

 private:
  struct Status;

  bool owns(size_t member) const;
  void introduce(const Device& device);
  Status work_a_while();
  std::vector<Status> compare_notes(const Status& own) const;
  std::optional<Progress> progress_of(const std::vector<Status>& all) const;
  /// Brings the first rank's states up to date, their arrays only `with_arrays`.
  void report(bool with_arrays);
  void take_stock();

  const RunPlan& run_plan_;
  const Rank& rank_;
  bool deals_members_;
  std::shared_ptr<DeviceLink> link_;  ///< Where rows are shared
  EpochLoop loop_;
  /// What the first rank knows of a member.
  struct Reported {
    int64_t epochs;
    bool has_diverged;
  };
  std::vector<Reported> reported_;
  std::vector<DeviceSummary> devices_;
  std::vector<std::string> warnings_;
  std::optional<double> seconds_per_step_;
};

}  // namespace nnrun
