#include "runtime/discovery.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>

#include "base/error.hpp"
#include "base/installation.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view file_prefix = "nnrun-";

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string hint_for(const std::string& unknown_name) {
  if (unknown_name.ends_with(".so")) return ". For a file in this folder, write ./" + unknown_name;
  return unknown_name.find(':') == std::string::npos ? "" : ". A device's number goes in --devices";
}

Plugin load_found(const PluginFile& found) {
  Plugin plugin = Plugin::load(found.file);
  if (plugin.name() == found.name) return plugin;
  throw SystemError("{}: refused: it calls itself \"{}\", so its file must be {}{}.so",
                    found.file.string(), plugin.name(), file_prefix, plugin.name());
}

}  // namespace

std::vector<fs::path> plugin_folders() {
  std::vector<fs::path> folders;
  std::istringstream list(environment("NNRUN_PLUGIN_PATH"));
  for (std::string folder; std::getline(list, folder, ':');) {
    // Unlike in PATH, an empty entry doesn't stand for the current folder.
    if (!folder.empty()) folders.push_back(fs::absolute(folder));
  }
  folders.push_back(installed_folder());
  return folders;
}

std::vector<PluginFile> find_plugins() {
  std::map<std::string, fs::path> by_name;
  for (const fs::path& folder : plugin_folders()) {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
      const std::string stem = entry.path().stem().string();
      if (stem.starts_with(file_prefix) && entry.path().extension() == ".so") {
        by_name.emplace(stem.substr(file_prefix.size()), entry.path());
      }
    }
  }
  std::vector<PluginFile> files;
  files.reserve(by_name.size());
  for (const auto& [name, file] : by_name) files.push_back({name, file});
  return files;
}

Plugin load_plugin(const std::string& name_or_path) {
  if (name_or_path.find('/') != std::string::npos) return Plugin::load(name_or_path);
  std::string known;
  for (const PluginFile& found : find_plugins()) {
    known += (known.empty() ? "" : ", ") + found.name;
    if (found.name == name_or_path) return load_found(found);
  }
  std::string folders;
  for (const fs::path& folder : plugin_folders()) {
    folders += (folders.empty() ? "" : ", ") + folder.string();
  }
  throw SystemError("no backend named \"{}\" is installed; found {} in {}{}", name_or_path,
                    known.empty() ? "none" : known, folders, hint_for(name_or_path));
}

SurveyedPlugin survey_plugin(const PluginFile& file) {
  std::string version;
  try {
    const Plugin plugin = load_found(file);
    version = plugin.version();
    const std::vector<DeviceInfo> devices = plugin.devices();
    if (std::ranges::count(devices, "", &DeviceInfo::unusable) > 0) return {file, version, devices};
    return {file, version, {}, devices.front().unusable};
  } catch (const std::exception& error) {
    return {file, version, {}, error.what()};
  }
}

fs::path cache_folder() {
  if (const char* chosen = std::getenv("NNRUN_CACHE_DIR")) return chosen;
  if (const fs::path base = environment("XDG_CACHE_HOME"); !base.empty()) return base / "nnrun";
  const fs::path home = environment("HOME");
  return home.empty() ? home : home / ".cache" / "nnrun";
}

}  // namespace nnrun
