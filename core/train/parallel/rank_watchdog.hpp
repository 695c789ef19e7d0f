#pragma once

#include <thread>

#include "runtime/device.hpp"
#include "runtime/heartbeat.hpp"

namespace nnrun {

/// While it lives, a thread compares this process's heartbeats with those of the others, and ends
/// them all, naming the late rank, when the run hangs. Every process of a run has one.
class RankWatchdog {
 public:
  /// Throws InputError for a bad NNRUN_RANK_TIMEOUT.
  RankWatchdog();

 private:
  std::jthread thread_;
};

/// Has the calling thread watched while it lives.
class WatchedThread {
 public:
  /// Without a rank it is a process's main thread.
  explicit WatchedThread(int64_t rank = -1);
  WatchedThread(const WatchedThread&) = delete;
  ~WatchedThread();

 private:
  friend class WatchList;
  int64_t rank_;
  Heartbeat heartbeat_;
  Heartbeat* outer_;
  /// What the watchdog saw last.
  uint64_t beats_seen_ = 0;
  double seconds_in_call_ = 0;
};

/// While it lives, a rank's device is asked for the reason when the run stands still.
class WatchedDevice {
 public:
  WatchedDevice(int64_t rank, Device device);
  WatchedDevice(const WatchedDevice&) = delete;
  ~WatchedDevice();

 private:
  friend class WatchList;
  int64_t rank_;
  Device device_;
};

}  // namespace nnrun
