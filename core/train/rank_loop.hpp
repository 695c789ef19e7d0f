#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <utility>

#include "runtime/parallel/link.hpp"
#include "train/epoch_loop.hpp"

namespace nnrun {

/// One of the devices that trained.
struct DeviceSummary {
  int64_t process = 0;
  std::string backend;
  int64_t index = 0;
  std::string name;
  std::string work;       ///< "rows", "members" or "none"
  std::string transfers;  ///< "direct", "host" or "mixed"; empty unless rows are shared
  uint64_t bytes_sent_per_step = 0;
  bool is_streamed = false;

  void serialize(auto& archive) { archive(process, backend, index, name, work, transfers); }
};

/// Whether each of so many devices gets members of its own. If not, they share every sum over rows.
inline bool deals_members(const SessionPlan& session, int64_t devices) {
  return devices > 1 && std::cmp_greater_equal(session.members(), devices);
}

/// One rank's epoch loop, in step with those of the others. The first rank's learns all that the
/// others' members do. All ranks make theirs together, and then run them.
class RankLoop {
 public:
  /// The plan outlives it.
  RankLoop(const SessionPlan& session, const Rank& rank, const Device& device,
           std::vector<MemberState> states);

  /// Runs until all members have ended, or until any rank is asked to stop, and then returns false.
  /// Either way the states are parked. Throws DivergenceError.
  bool run(Observer& observer, const std::stop_token& stop);

  EpochLoop& loop() { return loop_; }
  const std::vector<DeviceSummary>& devices() const { return devices_; }
  /// What stands in the way of the devices' speed.
  const std::vector<std::string>& warnings() const { return warnings_; }
  std::optional<double> seconds_per_step() const { return seconds_per_step_; }

 private:
  struct Status;

  bool owns(size_t member) const {
    return !deals_members_ || owners_[member] == rank_.share().rank;
  }
  /// Adds the members that `round` lets in to `owners`, in runs of about equal work.
  std::vector<int64_t> dealt(const Round& round, std::vector<int64_t> owners) const;
  /// Once the first rank's states are up to date. Returns whether there is one.
  bool begin_next_round();
  void introduce(const Device& device);
  Status work_a_while(Observer& observer, const std::stop_token& stop);
  std::vector<Status> exchange_status(const Status& own) const;
  std::optional<Progress> progress_of(const std::vector<Status>& all) const;
  /// Brings the first rank's states up to date, their arrays only `with_arrays`.
  void report(bool with_arrays);
  void gather_statistics();

  const SessionPlan& session_;
  Rank rank_;
  bool deals_members_;
  std::shared_ptr<DeviceLink> link_;  ///< Where rows are shared
  std::vector<int64_t> owners_;       ///< Each member's rank, or -1 while it waits for its round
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
