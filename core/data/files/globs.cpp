#include <glob.h>

#include <algorithm>

#include "base/error.hpp"
#include "data/files/reader.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

/// Folders that exist are taken literally, even with a bracket in their name.
std::string glob_pattern(const fs::path& path) {
  std::error_code ignored;
  if (path.has_relative_path() && !fs::exists(path, ignored)) {
    return (fs::path(glob_pattern(path.parent_path())) / path.filename()).string();
  }
  std::string escaped;
  for (const char c : path.string()) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::vector<std::string> matching_files(const fs::path& path, const SettingBase& setting) {
  glob_t found{};
  glob(glob_pattern(path).c_str(), GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (files.empty()) {
    const bool is_glob = path.string().find_first_of("*?[") != std::string::npos;
    setting.refuse(
        fmt::format("{} {}", is_glob ? "no file matches" : "there is no file", path.string()));
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::vector<Source> expand_globs(const std::vector<Source>& sources, const SettingBase& setting) {
  std::vector<Source> expanded;
  for (const Source& source : sources) {
    if (!source.file.empty()) {
      for (const std::string& file : matching_files(source.file, setting)) {
        expanded.emplace_back(source).file = file;
      }
      continue;
    }
    const auto xs = matching_files(source.x, setting), ys = matching_files(source.y, setting);
    if (xs.size() != ys.size()) {
      setting.refuse(fmt::format("x matches {} files, but y matches {}", xs.size(), ys.size()));
    }
    for (std::size_t i = 0; i < xs.size(); ++i) {
      Source& pair = expanded.emplace_back(source);
      pair.x = xs[i];
      pair.y = ys[i];
    }
  }
  return expanded;
}

}  // namespace nnrun
