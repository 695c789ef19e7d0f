#pragma once

#include <map>
#include <mutex>

#include "process/rank_watchdog.hpp"

namespace nnrun {

/// The processes that a launcher such as mpirun started together, or else this one alone. They are
/// ours to watch and to end.
class Launch : public Processes {
 public:
  /// Loads the MPI plugin if there are others for such a command. Throws SystemError where they
  /// can't be reached.
  void start(bool trains);
  /// Every process calls this once after training. The first learns which signal stopped any of
  /// them.
  void share_stop_signal();
  /// Waits for the others, and is the last call.
  void finish();

  /// Prints the cause. Alone, it returns the exit status; else it ends all processes.
  int fail(const std::exception_ptr& failure) const;

  void exchange(std::span<const nnrun_message> sends,
                std::span<const nnrun_message> receives) const override;
  std::shared_ptr<void> watch_thread(int64_t rank) const override;
  std::shared_ptr<void> watch_device(int64_t rank, const Device& device) const override;
  bool may_be_ended() const override { return true; }
  [[noreturn]] void end(const std::exception_ptr& failure) const override;

  /// The machine of each.
  const std::vector<std::string>& hosts() const { return hosts_; }
  /// Tells the others, and gives what they have told since the last call. It doesn't wait, and may
  /// overlap the other calls.
  std::map<size_t, ProcessStatus> swap_statuses(const ProcessStatus& own) const;

 private:
  void start_watchdog() const;

  const nnrun_messenger* messenger_ = nullptr;
  std::vector<std::string> hosts_{""};
  int others_signal_ = 0;
  mutable WatchList watch_list_;
  std::shared_ptr<void> main_thread_;
  mutable std::once_flag is_watching_;
  mutable std::jthread watchdog_;
};

}  // namespace nnrun
