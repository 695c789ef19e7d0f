#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace nnrun {

/// A device can't be called back from a program, and one pass over all rows may take minutes. So
/// when a stop signal goes unanswered for about a second, this acts on it from its own thread.
class Watchdog {
 public:
  /// `give_up` takes the signal, and ends the process.
  explicit Watchdog(std::function<void(int)> give_up);

  /// It doesn't act while this lock is held. Once it does act, nobody gets the lock again.
  [[nodiscard]] std::unique_lock<std::mutex> hold() { return std::unique_lock(mutex_); }
  /// The run ends by itself now.
  void dismiss();

 private:
  void watch(const std::stop_token& dismissal);

  std::function<void(int)> give_up_;
  std::mutex mutex_;
  std::condition_variable_any sleep_;
  std::jthread thread_;
};

}  // namespace nnrun
