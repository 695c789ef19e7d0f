#pragma once

#include <chrono>

namespace nnrun {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  /// True, and starts again, if `interval` seconds have passed.
  bool lap(double interval) {
    const bool is_due = seconds() >= interval;
    if (is_due) start_ = Clock::now();
    return is_due;
  }

  void leave_out(double seconds) {
    start_ += std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace nnrun
