#include "process/signals.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <string_view>
#include <thread>
#include <utility>
#include "base/error.hpp"

namespace nnrun {
namespace {

constexpr int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGABRT};

std::string_view last_words;

void on_crash(int /*signal*/) {
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, last_words.data(), last_words.size());
  _exit(static_cast<int>(ExitCode::failed));
}

/// Wrappers such as `timeout` send their signal twice in a row; that is still one request.
constexpr int64_t echo_ms = 250;

std::atomic<bool> is_launched = false;
std::atomic<int> requested = 0;
std::atomic<int64_t> first_request_ms = 0;
/// A handler may do no more than post this, so a thread passes the request on.
sem_t posted;
const std::stop_source request;

void say_in_handler(std::string_view text) {
  const int interrupted_errno = errno;
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
  errno = interrupted_errno;
}

extern "C" void on_stop_signal(int signal) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  int64_t first_ms = 0;
  if (first_request_ms.compare_exchange_strong(first_ms, now_ms)) {
    requested = signal;
    sem_post(&posted);
    // That is how a launcher ends the others once a process has failed, which then has the last
    // word.
    if (signal == SIGTERM && is_launched) return;
    say_in_handler("\nstopping with a checkpoint; SIGINT (Ctrl-C) or SIGTERM now quits at once\n");
  } else if ((signal == SIGINT || signal == SIGTERM) && now_ms - first_ms >= echo_ms) {
    say_in_handler("\nnnrun: quit; nnrun resume goes on from the last checkpoint\n");
    std::_Exit(128 + signal);
  }
}

bool is_ignored(int signal) {
  struct sigaction now{};
  return sigaction(signal, nullptr, &now) == 0 && now.sa_handler == SIG_IGN;
}

}  // namespace

void note_launcher() { is_launched = true; }

std::stop_token stop_request() { return request.get_token(); }

void catch_stop_signals() {
  sem_init(&posted, 0, 0);
  std::thread([source = request]() mutable {
    while (sem_wait(&posted) != 0) continue;
    source.request_stop();
  }).detach();
  // In `nnrun job.toml 2>&1 | tee log`, Ctrl-C ends the reader before the checkpoint is written.
  std::signal(SIGPIPE, SIG_IGN);
  struct sigaction action{};
  action.sa_handler = on_stop_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGXCPU}) sigaction(signal, &action, nullptr);
  // Under nohup, the run is meant to outlive its terminal.
  if (!is_ignored(SIGHUP)) sigaction(SIGHUP, &action, nullptr);
}

int stop_signal() { return requested; }

CrashNotice::CrashNotice(std::string line)
    : line_(std::move(line)), outer_line_(std::exchange(last_words, line_)) {
  struct sigaction ours{};
  ours.sa_handler = on_crash;
  for (const int signal : crash_signals) sigaction(signal, &ours, &earlier_[signal]);
}

CrashNotice::~CrashNotice() {
  for (const auto& [signal, earlier] : earlier_) sigaction(signal, &earlier, nullptr);
  last_words = outer_line_;
}

}  // namespace nnrun
