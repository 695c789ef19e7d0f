#include "process/crash_notice.hpp"

#include <unistd.h>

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

}  // namespace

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
