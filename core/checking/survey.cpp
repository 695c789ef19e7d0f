#include "checking/survey.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <iomanip>
#include <sstream>

#include "base/error.hpp"
#include "checking/crash_notice.hpp"
#include "ir/catalog.hpp"

namespace nnrun::checking {
namespace {

/// A driver may take many seconds to wake several GPUs.
constexpr unsigned seconds_to_answer = 60;
/// So that a damaged answer can't ask for all the memory.
constexpr size_t most_devices = 4096;

/// Calls `field` on each part of an answer, in the order in which they cross the pipe.
void for_each_field(SurveyedPlugin& plugin, const auto& field) {
  size_t count = plugin.devices.size();
  field(std::quoted(plugin.version));
  field(std::quoted(plugin.failure));
  field(count);
  plugin.devices.resize(std::min(count, most_devices));
  for (DeviceInfo& device : plugin.devices) {
    field(device.index);
    field(device.kind);
    field(device.types);
    field(device.memory_bytes);
    field(std::quoted(device.name));
    field(std::quoted(device.driver));
    field(std::quoted(device.unusable));
    for (std::string& reason : device.inexact) field(std::quoted(reason));
  }
}

/// A plugin that would refuse each of its devices can't run.
std::vector<DeviceInfo> usable_in_part(std::vector<DeviceInfo> devices) {
  const auto is_usable = [](const DeviceInfo& it) { return it.unusable.empty(); };
  if (std::ranges::any_of(devices, is_usable)) return devices;
  throw SystemError("{}", devices.front().unusable);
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
    found.devices = usable_in_part(plugin.devices());
  } catch (const std::exception& error) {
    found.failure = error.what();
  }
  _exit(dprintf(pipe_end, "%s", encode_survey(found).c_str()) < 0 ? 1 : 0);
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

struct Question {
  pid_t child;
  int pipe_end;
};

Question ask(const PluginFile& file) {
  std::array<int, 2> ends{};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw SystemError("can't start a process: {}", std::strerror(errno));
  if (child == 0) answer(file, ends[1]);
  close(ends[1]);
  return {child, ends[0]};
}

SurveyedPlugin await_answer(const PluginFile& file, Question question) {
  const std::string text = read_to_end(question.pipe_end);
  close(question.pipe_end);
  int status = 0;
  while (waitpid(question.child, &status, 0) < 0 && errno == EINTR) continue;
  if (std::optional<SurveyedPlugin> found = decode_survey(file, text)) return std::move(*found);
  return {.file = file,
          .failure = cause_of_death(status) + " while it was loaded or asked for its devices"};
}

}  // namespace

std::vector<SurveyedPlugin> survey_plugins(const std::vector<PluginFile>& files) {
  std::vector<Question> questions(files.size());
  std::ranges::transform(files, questions.begin(), ask);
  std::vector<SurveyedPlugin> plugins(files.size());
  std::ranges::transform(files, questions, plugins.begin(), await_answer);
  return plugins;
}

std::string encode_survey(SurveyedPlugin plugin) {
  std::ostringstream text;
  for_each_field(plugin, [&](const auto& value) { text << value << ' '; });
  return text.str();
}

std::optional<SurveyedPlugin> decode_survey(const PluginFile& file, const std::string& text) {
  std::istringstream stream(text);
  SurveyedPlugin found{file};
  for_each_field(found, [&](auto&& value) { stream >> value; });
  return stream ? std::optional(found) : std::nullopt;
}

std::string unfitness(const DeviceInfo& device, Type type, bool is_exact) {
  const auto index = static_cast<uint32_t>(type);
  if ((device.types & NNRUN_BIT(index)) == 0) return fmt::format("has no {}", type_name(index));
  if (!is_exact || device.inexact[index].empty()) return {};
  return fmt::format("can't compute {} exactly ({})", type_name(index), device.inexact[index]);
}

}  // namespace nnrun::checking
