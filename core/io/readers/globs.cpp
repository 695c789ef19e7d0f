#include <algorithm>

#include "base/error.hpp"
#include "base/file_system.hpp"
#include "io/readers/sources.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> matching_files(const fs::path& path, const SettingBase& setting,
                                        bool is_bytewise) {
  std::vector<std::string> files = paths_matching(path);
  if (files.empty()) {
    const std::string name = path.filename().string();
    if (name.starts_with('<') && name.ends_with('>')) {
      setting.refuse(fmt::format(
          "{} was in a program's memory, so give it again: nnrun.resume(FOLDER, {{\"{}\": DATA}})",
          name, setting.key));
    }
    const bool is_glob = path.string().find_first_of("*?[") != std::string::npos;
    setting.refuse(
        fmt::format("{} {}", is_glob ? "no file matches" : "there is no file", path.string()));
  }
  std::ranges::sort(files);
  if (!is_bytewise) std::ranges::stable_sort(files, {}, with_padded_numbers);
  return files;
}

}  // namespace

std::string with_padded_numbers(std::string_view name) {
  constexpr std::size_t width = 20;
  std::string padded;
  while (!name.empty()) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
    if (digits > 0) padded.append(width - std::min(digits, width), '0');
    padded += name.substr(0, digits + 1);
    name.remove_prefix(std::min(digits + 1, name.size()));
  }
  return padded;
}

std::vector<Source> expand_globs(std::span<const Source> sources, const SettingBase& key,
                                 const DataSettings& settings) {
  const auto files_of = [&](const fs::path& path) {
    return matching_files(path, key, settings.is_format1);
  };
  std::vector<Source> expanded;
  for (const Source& source : sources) {
    if (source.memory) {
      expanded.push_back(source);
      continue;
    }
    if (!source.join.empty()) {
      expanded.emplace_back(source).join = expand_globs(source.join, key, settings);
      continue;
    }
    if (!source.file.empty()) {
      for (const std::string& file : files_of(source.file)) {
        expanded.emplace_back(source).file = file;
      }
      continue;
    }
    const auto xs = files_of(source.x), ys = files_of(source.y);
    if (xs.size() != ys.size()) {
      key.refuse(fmt::format("x matches {} files, but y matches {}", xs.size(), ys.size()));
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
