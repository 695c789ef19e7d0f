#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/program.hpp"
#include "runtime/discovery.hpp"

namespace nnrun::checking {

struct SurveyedPlugin {
  PluginFile file;
  std::string version;
  std::vector<DeviceInfo> devices;
  std::string failure;  ///< Why it can't run; empty if it can

  void serialize(auto& archive) { archive(version, devices, failure); }
};

/// Asks each plugin in a child process, so that one that crashes or hangs stops no other. Call it
/// before this process has started a GPU's driver, and while its other threads are idle.
std::vector<SurveyedPlugin> survey_plugins(const std::vector<PluginFile>& files = find_plugins());

/// Why the device can't compute so, such as "has no f64"; empty if it can.
std::string unfitness(const DeviceInfo& device, Type type, bool is_exact);

}  // namespace nnrun::checking
