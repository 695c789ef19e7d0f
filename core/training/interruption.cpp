#include "training/interruption.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <string_view>

namespace nnrun {
namespace {

std::atomic<int> requested = 0;
std::atomic<int64_t> first_request_ms = 0;

// Wrappers such as `timeout` send their signal twice in a row; that is still one request.
extern "C" void on_stop_signal(int signal) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  int64_t first_ms = 0;
  if (first_request_ms.compare_exchange_strong(first_ms, now_ms)) {
    requested = signal;
    constexpr std::string_view notice = "\nstopping after this epoch; signal again to quit now\n";
    const int interrupted_errno = errno;
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, notice.data(), notice.size());
    errno = interrupted_errno;
  } else if (now_ms - first_ms >= 1000) {
    std::_Exit(128 + signal);
  }
}

}  // namespace

void catch_stop_signals() {
  struct sigaction action{};
  action.sa_handler = on_stop_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) sigaction(signal, &action, nullptr);
}

int stop_signal() { return requested; }

}  // namespace nnrun
