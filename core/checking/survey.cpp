#include "checking/survey.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <deque>

#include "base/child_process.hpp"
#include "base/error.hpp"
#include "base/serialization.hpp"
#include "checking/crash_notice.hpp"
#include "ir/catalog.hpp"

namespace nnrun::checking {
namespace {

/// A driver may take many seconds to wake several GPUs.
constexpr unsigned seconds_to_answer = 60;

/// A plugin that would refuse each of its devices can't run.
std::vector<DeviceInfo> usable_in_part(std::vector<DeviceInfo> devices) {
  const auto is_usable = [](const DeviceInfo& it) { return it.unusable.empty(); };
  if (std::ranges::any_of(devices, is_usable)) return devices;
  throw SystemError("{}", devices.front().unusable);
}

SurveyedPlugin examine(const PluginFile& file) {
  withdraw_crash_notices();
  alarm(seconds_to_answer);
  SurveyedPlugin found;
  try {
    const Plugin plugin = load_plugin(file.name);
    found.version = plugin.version();
    found.devices = usable_in_part(plugin.devices());
  } catch (const std::exception& error) {
    found.failure = error.what();
  }
  return found;
}

std::string cause_of_death(ChildProcess::Exit exit) {
  if (exit.signal == 0) return fmt::format("it exited with status {}", exit.status);
  if (exit.signal == SIGALRM) return fmt::format("it hung for {} s", seconds_to_answer);
  return fmt::format("it crashed ({})", strsignal(exit.signal));
}

}  // namespace

std::vector<SurveyedPlugin> survey_plugins(const std::vector<PluginFile>& files) {
  std::deque<ChildProcess> children;
  for (const PluginFile& file : files)
    children.emplace_back([&](const Channel& parent) { parent.send(serialized(examine(file))); });
  std::vector<SurveyedPlugin> plugins;
  for (ChildProcess& child : children) {
    SurveyedPlugin found;
    if (const auto reply = child.channel().receive()) {
      found = deserialized<SurveyedPlugin>(*reply);
    } else {
      found.failure =
          cause_of_death(child.wait()) + " while it was loaded or asked for its devices";
    }
    found.file = files[plugins.size()];
    plugins.push_back(std::move(found));
  }
  return plugins;
}

std::string unfitness(const DeviceInfo& device, Type type, bool is_exact) {
  const auto index = static_cast<uint32_t>(type);
  if ((device.types & NNRUN_BIT(index)) == 0) return fmt::format("has no {}", type_name(index));
  if (!is_exact || device.inexact[index].empty()) return {};
  return fmt::format("can't compute {} exactly ({})", type_name(index), device.inexact[index]);
}

}  // namespace nnrun::checking
