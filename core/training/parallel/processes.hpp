#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "nnrun/messenger.h"

namespace nnrun {

/// The processes that a launcher such as mpirun started together, or else this one alone.
class Processes {
 public:
  /// Loads the MPI plugin if there are others. Throws SystemError where they can't be reached.
  void start();
  /// Waits for the others.
  void finish() const;
  /// Prints the cause and ends them all. One that they share is printed by the first.
  [[noreturn]] void fail(ExitCode code, std::string_view cause) const;

  int64_t index() const { return index_; }
  int64_t count() const { return count_; }
  bool is_first() const { return index_ == 0; }
  /// The same among those on this machine.
  int64_t local_index() const { return local_index_; }
  int64_t local_count() const { return local_count_; }

  void exchange(std::span<const nnrun_message> sends,
                std::span<const nnrun_message> receives) const;
  /// What each of them gives, in their order.
  std::vector<std::string> all_gather(std::string own) const {
    return gather(std::move(own), count_);
  }
  /// The same for only the first `receivers`. The others' results are incomplete.
  std::vector<std::string> gather(std::string own, uint32_t receivers) const;

 private:
  const nnrun_messenger* messenger_ = nullptr;
  uint32_t index_ = 0, count_ = 1;
  int64_t local_index_ = 0, local_count_ = 1;
};

/// Those of the running program, which is alone until it calls `start`.
Processes& processes();

}  // namespace nnrun
