#pragma once

#include <atomic>
#include <cstdint>

namespace nnrun {

/// What a thread is doing. When all stand still, the cause is likeliest among the latest of these.
enum class Activity : uint32_t {
  waiting,    ///< For other ranks
  on_device,  ///< With programs that the device has finished before
  first_run,  ///< The same with a new one, which may take any time
  on_host,    ///< Loading, compiling, writing files and all else
};

/// A thread's signs of life, for a watchdog to read.
struct Heartbeat {
  std::atomic<uint64_t> beats = 0;
  std::atomic<Activity> activity = Activity::on_host;

  /// The calling thread's; null unless it is watched.
  static inline thread_local Heartbeat* own = nullptr;
};

/// Marks the calling thread's activity while it lives. Its start and its end each count as a beat.
class ActivityScope {
 public:
  explicit ActivityScope(Activity activity) : outer_(enter(activity)) {}
  ActivityScope(const ActivityScope&) = delete;
  ~ActivityScope() { enter(outer_); }

 private:
  static Activity enter(Activity activity) {
    if (Heartbeat::own == nullptr) return activity;
    ++Heartbeat::own->beats;
    return Heartbeat::own->activity.exchange(activity);
  }

  Activity outer_;
};

}  // namespace nnrun
