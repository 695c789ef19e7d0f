#include "checking/survey.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <iomanip>
#include <sstream>

#include "base/error.hpp"
#include "checking/crash_notice.hpp"

namespace nnrun::checking {
namespace {

/// A driver may take many seconds to wake several GPUs.
constexpr unsigned seconds_to_answer = 60;

/// Calls `field` on each part of an answer, in the order in which they cross the pipe.
void for_each_field(SurveyedPlugin& plugin, const auto& field) {
  size_t count = plugin.devices.size();
  field(std::quoted(plugin.version));
  field(std::quoted(plugin.failure));
  field(count);
  plugin.devices.resize(count);
  for (DeviceInfo& device : plugin.devices) {
    field(device.index);
    field(device.kind);
    field(device.types);
    field(device.memory_bytes);
    field(std::quoted(device.name));
    field(std::quoted(device.driver));
    for (std::string& reason : device.inexact) field(std::quoted(reason));
  }
}

[[noreturn]] void answer(const PluginFile& file, int pipe_end) {
  withdraw_crash_notices();
  alarm(seconds_to_answer);
  // What a driver prints is no result of ours.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  SurveyedPlugin found;
  try {
    const Plugin plugin = load_plugin(file.name);
    found.version = plugin.version();
    found.devices = plugin.devices();
  } catch (const std::exception& error) {
    found.failure = error.what();
  }
  std::ostringstream text;
  for_each_field(found, [&](const auto& value) { text << value << ' '; });
  _exit(dprintf(pipe_end, "%s", text.str().c_str()) < 0 ? 1 : 0);
}

std::string read_to_end(int descriptor) {
  std::string text;
  std::array<char, 4096> piece{};
  while (true) {
    const ssize_t count = read(descriptor, piece.data(), piece.size());
    if (count > 0) text.append(piece.data(), count);
    if (count == 0 || (count < 0 && errno != EINTR)) return text;
  }
}

std::string cause_of_death(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("it exited with status {}", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGALRM) return fmt::format("it hung for {} s", seconds_to_answer);
  return fmt::format("it crashed ({})", strsignal(WTERMSIG(status)));
}

SurveyedPlugin ask(const PluginFile& file) {
  std::array<int, 2> ends{};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw SystemError("can't start a process: {}", std::strerror(errno));
  if (child == 0) answer(file, ends[1]);
  close(ends[1]);
  std::istringstream text(read_to_end(ends[0]));
  close(ends[0]);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;

  SurveyedPlugin found{file};
  for_each_field(found, [&](auto&& value) { text >> value; });
  if (text) return found;
  return {.file = file,
          .failure = cause_of_death(status) + " while it was loaded or asked for its devices"};
}

}  // namespace

std::vector<SurveyedPlugin> survey_plugins() {
  std::vector<SurveyedPlugin> plugins;
  for (const PluginFile& file : find_plugins()) plugins.push_back(ask(file));
  return plugins;
}

}  // namespace nnrun::checking
