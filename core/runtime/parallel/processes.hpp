#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "nnrun/messenger.h"
#include "runtime/device.hpp"

namespace nnrun {

/// The processes that train together. As it stands, it is this one alone, inside a program that is
/// not ours to end. A program that a launcher such as mpirun may start derives from it.
class Processes {
 public:
  virtual ~Processes() = default;

  int64_t index() const { return index_; }
  int64_t count() const { return count_; }
  bool is_first() const { return index_ == 0; }
  /// The same among those on this machine.
  int64_t local_index() const { return local_index_; }
  int64_t local_count() const { return local_count_; }

  virtual void exchange(std::span<const nnrun_message> /*sends*/,
                        std::span<const nnrun_message> /*receives*/) const {}
  /// What each of them gives, in their order.
  std::vector<std::string> all_gather(std::string own) const {
    return gather(std::move(own), count_);
  }
  /// The same for only the first `receivers`. The others' results are incomplete.
  std::vector<std::string> gather(std::string own, uint32_t receivers) const;

  /// While the result lives, the calling thread or a rank's device is watched for a hang.
  virtual std::shared_ptr<void> watch_thread(int64_t /*rank*/) const { return {}; }
  virtual std::shared_ptr<void> watch_device(int64_t /*rank*/, const Device& /*device*/) const {
    return {};
  }
  /// A thread that is deep in a call to a device can't be called back. Where they `may_be_ended`,
  /// `end` then reports a failure and doesn't return; elsewhere the thread is waited for.
  virtual bool may_be_ended() const { return false; }
  virtual void end(const std::exception_ptr& /*failure*/) const {}

 protected:
  uint32_t index_ = 0, count_ = 1;
  int64_t local_index_ = 0, local_count_ = 1;
};

inline const Processes alone;

/// For the end of a message to someone who may have meant them to be separate.
inline constexpr const char* how_to_run_alone =
    "For a separate run in each process, set NNRUN_ALONE=1";

}  // namespace nnrun
