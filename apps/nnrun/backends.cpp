#include "backends.hpp"

#include <fmt/format.h>

#include "base/facts.hpp"
#include "ir/catalog.hpp"

namespace nnrun {
namespace {

std::string device_text(const DeviceInfo& device) {
  std::string text = fmt::format("  device {}: {}", device.index, device.name);
  if (device.memory_bytes != 0) text += ", " + size_text(device.memory_bytes);
  text += "\n";
  if (!device.driver.empty()) text += fmt::format("    driver: {}\n", device.driver);
  if (!device.unusable.empty()) return text + fmt::format("    unavailable: {}\n", device.unusable);
  for (uint32_t type = 0; type < NNRUN_TYPE_COUNT; ++type) {
    if ((device.types & NNRUN_BIT(type)) == 0) {
      text += fmt::format("    no {}\n", type_name(type));
    } else if (!device.inexact[type].empty()) {
      text += fmt::format("    {} only with math = \"fast\": {}\n", type_name(type),
                          device.inexact[type]);
    }
  }
  return text;
}

std::string plugin_text(const SurveyedPlugin& plugin) {
  const auto& [name, file] = plugin.file;
  if (!plugin.failure.empty()) {
    return fmt::format("{} ({})\n  unavailable: {}\n", name, file.string(), plugin.failure);
  }
  std::string text = fmt::format("{} {} ({})\n", name, plugin.version, file.string());
  for (const DeviceInfo& device : plugin.devices) text += device_text(device);
  return text;
}

}  // namespace

std::string backends_text(const std::vector<SurveyedPlugin>& plugins) {
  std::string text;
  for (const SurveyedPlugin& plugin : plugins) text += plugin_text(plugin);
  if (!text.empty()) return text;
  for (const auto& folder : plugin_folders()) {
    text += fmt::format("no backend in {}\n", folder.string());
  }
  return text;
}

}  // namespace nnrun
