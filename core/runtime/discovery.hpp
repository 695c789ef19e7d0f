#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/plugin.hpp"

namespace nnrun {

/// A file named nnrun-<name>.so in a plugin folder; not loaded, so perhaps no plugin at all.
struct PluginFile {
  std::string name;
  std::filesystem::path file;
};

/// The folders of NNRUN_PLUGIN_PATH, then the one installed with nnrun.
std::vector<std::filesystem::path> plugin_folders();

/// Sorted by name. Of two with one name, the earlier folder's counts.
std::vector<PluginFile> find_plugins();

/// Loads only that plugin. A name with a '/' is a path. Throws SystemError with the reason.
Plugin load_plugin(const std::string& name_or_path);

struct SurveyedPlugin {
  PluginFile file;
  std::string version;
  std::vector<DeviceInfo> devices;
  std::string failure;  ///< Why it can't run; empty if it can
  bool was_asked = true;

  void serialize(auto& archive) { archive(version, devices, failure); }
};

/// Loads the plugin into this process, and asks for its devices.
SurveyedPlugin survey_plugin(const PluginFile& file);

/// A library's one exported function, which returns its table.
using EntryPoint = const void* (*)();
/// Loads the library at this absolute path, for good. Throws SystemError with the reason.
EntryPoint load_entry(const std::filesystem::path& file, const char* name);

/// NNRUN_CACHE_DIR, or nnrun in the user's cache folder; empty where there is none.
std::filesystem::path cache_folder();

}  // namespace nnrun
