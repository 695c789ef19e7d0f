#include "bench/records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "checking/startup_check.hpp"
#include "training/optimizers.hpp"

namespace nnrun::bench {
namespace {

Note devices_note(const PluginFile& file) { return {file.file, "devices"}; }

Note device_note(const PluginFile& file, const DeviceInfo& device, const std::string& subject) {
  return {file.file,
          fmt::format("{}\ndevice: {}\ndriver: {}", subject, device.name, device.driver)};
}

}  // namespace

std::optional<checking::SurveyedPlugin> recall_devices(const PluginFile& file) {
  const Note note = devices_note(file);
  auto plugin = checking::decode_survey(file, note.read());
  // An accelerator that has gone shows when it is opened, but nothing would show a new one.
  if (plugin && std::ranges::none_of(plugin->devices, is_accelerator) &&
      note.is_older_than(std::chrono::days(1))) {
    return std::nullopt;
  }
  return plugin;
}

void remember_devices(const checking::SurveyedPlugin& plugin) {
  devices_note(plugin.file).write(checking::encode_survey(plugin));
}

void forget_devices(const PluginFile& file) { devices_note(file).forget(); }

Records::Records(const PluginFile& file, const DeviceInfo& device, const std::string& programs,
                 const std::string& resources)
    : opening_(device_note(file, device, "seconds to open")),
      kernels_(device_note(file, device, "kernels of " + programs)),
      pace_(device_note(
          file, device,
          fmt::format("seconds a step, and seconds timed, of {}, {}", programs, resources))) {}

std::optional<double> Records::seconds_opening() const {
  double seconds = 0;
  std::istringstream(opening_.read()) >> seconds;
  return seconds > 0 ? std::optional(seconds) : std::nullopt;
}

void Records::remember_opening(double seconds) const { opening_.write(fmt::format("{}", seconds)); }

std::optional<Pace> Records::pace() const {
  Pace pace;
  std::istringstream(pace_.read()) >> pace.seconds_per_step >> pace.seconds_timed;
  return pace.seconds_per_step > 0 && pace.seconds_timed > 0 ? std::optional(pace) : std::nullopt;
}

void Records::remember_pace(Pace pace) const {
  pace_.write(fmt::format("{} {}", pace.seconds_per_step, pace.seconds_timed));
}

void remember_use(const Plan& plan, const Device& device) {
  if (!is_accelerator(device.info())) return;
  const Plugin& plugin = device.plugin();
  const PluginFile file{plugin.name(), plugin.file()};
  remember_devices({file, plugin.version(), plugin.devices()});
  const std::string programs =
      checking::key_of_programs(plan, plan.optimizer->method->programs(plan, {}));
  Records(file, device.info(), programs).remember_kernels();
}

}  // namespace nnrun::bench
