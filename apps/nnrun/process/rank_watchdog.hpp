#pragma once

#include <list>
#include <mutex>
#include <thread>

#include "process/stall.hpp"
#include "runtime/parallel/processes.hpp"

namespace nnrun {

class Launch;

/// The threads and devices of this process that are watched, each for as long as its result lives.
class WatchList {
 public:
  /// The calling thread. With rank -1 it is a process's main thread.
  std::shared_ptr<void> watch_thread(int64_t rank);
  /// It is asked for the reason when the run stands still.
  std::shared_ptr<void> watch_device(int64_t rank, const Device& device);

  /// `seconds` have passed since the last one.
  ProcessStatus sample(double seconds);
  void poll_devices();

 private:
  struct Thread {
    int64_t rank = 0;
    Heartbeat heartbeat;
    /// What the watchdog saw last.
    uint64_t beats_seen = 0;
    double seconds_in_call = 0;
  };

  std::unique_lock<std::mutex> lock_for_change();

  std::mutex mutex_;
  std::list<Thread> threads_;
  std::list<std::pair<int64_t, Device>> devices_;
  uint64_t beats_ = 0;
  double longest_call_ = 0;
  bool has_rank_ended_ = false;
};

/// A thread that compares this process's heartbeats with those of the others, and ends them all,
/// naming the late rank, when the run hangs. Throws InputError for a bad NNRUN_RANK_TIMEOUT.
std::jthread start_rank_watchdog(const Launch& launch, WatchList& list);

}  // namespace nnrun
