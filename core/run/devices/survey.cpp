#include "run/devices/survey.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>

#include "base/child_process.hpp"
#include "base/error.hpp"
#include "base/installation.hpp"
#include "base/serialization.hpp"
#include "ir/catalog.hpp"

namespace nnrun::checking {
namespace {

/// A driver may take many seconds to wake several GPUs.
constexpr unsigned seconds_to_answer = 60;

std::string cause_of_death(ChildProcess::Exit exit) {
  if (exit.signal == 0) return fmt::format("it exited with status {}", exit.status);
  if (exit.signal == SIGALRM) return fmt::format("it hung for {} s", seconds_to_answer);
  return fmt::format("it crashed ({})", strsignal(exit.signal));
}

}  // namespace

std::vector<SurveyedPlugin> survey_plugins(const std::vector<PluginFile>& files) {
  std::vector<SurveyedPlugin> plugins;
  std::map<size_t, ChildProcess> children;
  for (const PluginFile& file : files) try {
      plugins.push_back({file});
      children.try_emplace(
          plugins.size() - 1, installed_folder() / "survey-plugin",
          std::vector{file.name, file.file.string(), std::to_string(seconds_to_answer)});
    } catch (const SystemError& error) {
      plugins.back() = {.file = file, .failure = error.what(), .was_asked = false};
    }
  for (auto& [index, child] : children) {
    SurveyedPlugin& it = plugins[index];
    if (!receive_values(child.replies(), it))
      it.failure = cause_of_death(child.wait()) + " while it was loaded or asked for its devices";
  }
  return plugins;
}

std::vector<SurveyedPlugin> survey_in_process(const std::vector<PluginFile>& files) {
  std::vector<SurveyedPlugin> plugins(files.size());
  std::ranges::transform(files, plugins.begin(), survey_plugin);
  return plugins;
}

std::string unfitness(const DeviceInfo& device, Type type, bool is_exact) {
  const auto index = static_cast<uint32_t>(type);
  if ((device.types & NNRUN_BIT(index)) == 0) return fmt::format("has no {}", type_name(index));
  if (!is_exact || device.inexact[index].empty()) return {};
  return fmt::format("can't compute {} exactly ({})", type_name(index), device.inexact[index]);
}

}  // namespace nnrun::checking
