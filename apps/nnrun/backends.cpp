#include "backends.hpp"

#include "backend/discovery.hpp"
#include "base/error.hpp"
#include "program/catalog.hpp"
#include "report/facts.hpp"

namespace nnrun {
namespace {

std::string device_text(const DeviceInfo& device) {
  std::string text = fmt::format("  device {}: {}", device.index, device.name);
  if (device.memory_bytes != 0) text += ", " + size_text(device.memory_bytes);
  text += "\n";
  if (!device.driver.empty()) text += fmt::format("    driver: {}\n", device.driver);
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

std::string plugin_text(const PluginFile& found) {
  try {
    const Plugin plugin = load_plugin(found.name);
    std::string text =
        fmt::format("{} {} ({})\n", found.name, plugin.version(), found.file.string());
    for (const DeviceInfo& device : plugin.devices()) text += device_text(device);
    return text;
  } catch (const SystemError& error) {
    return fmt::format("{} ({})\n  unavailable: {}\n", found.name, found.file.string(),
                       error.what());
  }
}

}  // namespace

std::string backends_text() {
  std::string text;
  for (const PluginFile& found : find_plugins()) text += plugin_text(found);
  if (!text.empty()) return text;
  for (const auto& folder : plugin_folders()) {
    text += fmt::format("no backend in {}\n", folder.string());
  }
  return text;
}

}  // namespace nnrun
