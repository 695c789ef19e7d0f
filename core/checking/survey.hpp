#pragma once

#include <string>
#include <vector>

#include "backend/discovery.hpp"

namespace nnrun::checking {

struct SurveyedPlugin {
  PluginFile file;
  std::string version;
  std::vector<DeviceInfo> devices;
  std::string failure;  ///< Why it can't run; empty if it can
};

/// Asks each installed plugin in a child process, so that one that crashes or hangs stops no other.
/// Call it while this process has only one thread.
std::vector<SurveyedPlugin> survey_plugins();

}  // namespace nnrun::checking
