#include "console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "process/signals.hpp"

namespace nnrun {
namespace {

/// A run isn't worth ending because nobody can read its progress.
void show(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string(terminal) != "dumb");
}

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// Never as wide as the terminal, where it would wrap and no longer be drawn over.
std::string bar_line(double share, const std::string& text) {
  constexpr size_t cells = 16;
  std::string bar(static_cast<size_t>(share * cells), '#');
  bar.resize(cells, '-');
  return fmt::format("[{}] {}", bar, text).substr(0, terminal_width() - 1);
}

}  // namespace

Console::Console(bool quiet) : quiet_(quiet), is_terminal_(can_redraw()) {}

void Console::note(std::string_view lines) {
  end_bar();
  if (!quiet_) show(lines);
}

void Console::warn(std::string_view message) {
  end_bar();
  show(fmt::format("warning: {}\n", message));
}

std::shared_ptr<void> Console::expect_crash(const std::string& line) {
  return std::make_shared<CrashNotice>(line);
}

void Console::begin_training(std::span<const MemberState> /*states*/) { catch_stop_signals(); }

void Console::progress(const Progress& now) {
  if (quiet_) return;
  if (now.training == 0) return end_bar();
  const std::optional<ProgressLine> line = meter_.line(now, is_terminal_ ? 0.1 : 2);
  if (!line) return;
  show(is_terminal_ ? fmt::format("\r{}\x1b[K", bar_line(line->share, line->text))
                    : line->text + "\n");
  bar_is_open_ = is_terminal_;
  if (now.is_last) end_bar();
}

void Console::end_bar() {
  if (bar_is_open_) show("\n");
  bar_is_open_ = false;
}

}  // namespace nnrun
