#include "run/watchdog.hpp"

#include <chrono>

#include "train/interruption.hpp"
#include "train/parallel/processes.hpp"

namespace nnrun {

Watchdog::Watchdog(std::function<void(int)> give_up)
    : give_up_(std::move(give_up)), thread_(std::bind_front(&Watchdog::watch, this)) {}

void Watchdog::dismiss() {
  const auto lock = hold();
  thread_.request_stop();
}

void Watchdog::watch(const std::stop_token& dismissal) {
  constexpr std::chrono::milliseconds between_looks{50};
  // mpirun sends SIGKILL a second after its SIGTERM.
  const std::chrono::milliseconds grace{processes().count() > 1 ? 700 : 1000};
  auto lock = hold();
  const auto is_dismissed_within = [&](std::chrono::milliseconds time) {
    return sleep_.wait_for(lock, dismissal, time, [&] { return dismissal.stop_requested(); });
  };
  while (stop_signal() == 0) {
    if (is_dismissed_within(between_looks)) return;
  }
  if (!is_dismissed_within(grace)) give_up_(stop_signal());
}

}  // namespace nnrun
