#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "nnrun/messenger.h"
#include "train/parallel/stall.hpp"

namespace nnrun {

/// The processes that a launcher such as mpirun started together, or else this one alone.
class Processes {
 public:
  /// Loads the MPI plugin if there are others for such a command. Throws SystemError where they
  /// can't be reached.
  void start(bool trains);
  void wait_for_others() const { all_gather(""); }
  /// The last call, once all have waited for each other.
  void finish() const;
  /// Prints the cause and ends them all. One that they share is printed by the first.
  [[noreturn]] void fail(ExitCode code, std::string_view cause) const;

  int64_t index() const { return index_; }
  int64_t count() const { return count_; }
  bool is_first() const { return index_ == 0; }
  /// The same among those on this machine.
  int64_t local_index() const { return local_index_; }
  int64_t local_count() const { return local_count_; }
  /// The machine of each.
  const std::vector<std::string>& hosts() const { return hosts_; }

  void exchange(std::span<const nnrun_message> sends,
                std::span<const nnrun_message> receives) const;
  /// What each of them gives, in their order.
  std::vector<std::string> all_gather(std::string own) const {
    return gather(std::move(own), count_);
  }
  /// The same for only the first `receivers`. The others' results are incomplete.
  std::vector<std::string> gather(std::string own, uint32_t receivers) const;
  /// Whether `swap_statuses` reaches all others: a messenger needn't offer that.
  bool can_swap_statuses() const {
    return messenger_ == nullptr ||
           (messenger_->size >= sizeof(nnrun_messenger) && messenger_->swap_notes != nullptr);
  }
  /// Tells the others, and gives what they have told since the last call. It doesn't wait, and may
  /// overlap the other calls.
  std::map<size_t, ProcessStatus> swap_statuses(const ProcessStatus& own) const;

 private:
  const nnrun_messenger* messenger_ = nullptr;
  uint32_t index_ = 0, count_ = 1;
  int64_t local_index_ = 0, local_count_ = 1;
  std::vector<std::string> hosts_{""};
};

/// Those of the running program, which is alone until it calls `start`.
Processes& processes();

}  // namespace nnrun
