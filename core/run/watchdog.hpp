#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace nnrun {

/// A device can't be called back from a program, and one pass over all rows may take minutes. So
/// when a request to stop goes unheeded, this acts on it from its own thread.
class Watchdog {
 public:
  /// `give_up` ends the process.
  Watchdog(const std::stop_token& request, std::chrono::milliseconds grace,
           const std::function<void()>& give_up)
      : thread_([=, this](const std::stop_token& dismissal) {
          const std::stop_callback wake(request, [&] { hold(), sleep_.notify_all(); });
          auto lock = hold();
          sleep_.wait(lock, dismissal, [&] { return request.stop_requested(); });
          if (!sleep_.wait_for(lock, dismissal, grace, [&] { return dismissal.stop_requested(); }))
            give_up();
        }) {}

  /// It doesn't act while this lock is held. Once it does act, nobody gets the lock again.
  std::unique_lock<std::mutex> hold() { return std::unique_lock(mutex_); }

  /// The run ends by itself now.
  void dismiss() {
    const auto lock = hold();
    thread_.request_stop();
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any sleep_;
  std::jthread thread_;
};

}  // namespace nnrun
