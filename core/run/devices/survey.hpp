#pragma once

#include <string>
#include <vector>

#include "ir/program.hpp"
#include "runtime/discovery.hpp"

namespace nnrun::checking {

/// `survey_plugin` for each in a child process, so that one that crashes or hangs stops no other.
std::vector<SurveyedPlugin> survey_plugins(const std::vector<PluginFile>& files = find_plugins());

std::vector<SurveyedPlugin> survey_in_process(const std::vector<PluginFile>& files);

using Survey = std::vector<SurveyedPlugin> (*)(const std::vector<PluginFile>& files);

/// Why the device can't compute so, such as "has no f64"; empty if it can.
std::string unfitness(const DeviceInfo& device, Type type, bool is_exact);

}  // namespace nnrun::checking
