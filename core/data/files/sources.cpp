#include <glob.h>

#include <algorithm>

#include "base/error.hpp"
#include "data/files/array_header.hpp"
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

void refuse_other_formats(InputFile& file) {
  constexpr std::pair<std::string_view, std::string_view> formats[] = {
      {"PK\x03\x04", "a zip archive (.zip, .xlsx or .npz)"},
      {"\xD0\xCF\x11\xE0", "an Excel workbook"},
      {"MATLAB 5.0 MAT", "a MATLAB file"},
      {"MATLAB 7.3 MAT", "a MATLAB file"},
      {"\x89HDF", "an HDF5 file"},
      {"PAR1\x15", "a Parquet file"},
      {"\xFD\x37zXZ", "packed with xz"},
      {"\x28\xB5\x2F\xFD", "packed with zstd"},
      {"BZh91AY", "packed with bzip2"}};
  for (const auto& [magic, format] : formats) {
    if (!file.peek().starts_with(magic)) continue;
    throw InputError("{}: this is {}; nnrun reads text tables, .npy and IDX, plain or gzipped",
                     file.name(), format);
  }
}

std::unique_ptr<InputFile> open_file(const fs::path& path) {
  auto file = std::make_unique<InputFile>(path);
  if (file->peek().empty()) throw InputError("{}: the file is empty", file->name());
  refuse_other_formats(*file);
  return file;
}

}  // namespace

std::vector<Source> expand_globs(const std::vector<Source>& sources, const SettingBase& setting) {
  std::vector<Source> expanded;
  for (const Source& source : sources) {
    if (!source.file.empty()) {
      for (const std::string& file : matching_files(source.file, setting)) {
        expanded.push_back({.file = file, .columns = source.columns});
      }
      continue;
    }
    const auto xs = matching_files(source.x, setting), ys = matching_files(source.y, setting);
    if (xs.size() != ys.size()) {
      setting.refuse(fmt::format("x matches {} files, but y matches {}", xs.size(), ys.size()));
    }
    for (std::size_t i = 0; i < xs.size(); ++i) {
      expanded.push_back(
          {.x = xs[i], .y = ys[i], .columns = source.columns, .layout = source.layout});
    }
  }
  return expanded;
}

std::unique_ptr<RowReader> open_source(const Source& source, const TableSettings& settings,
                                       Remarks& remarks, Readout readout) {
  if (source.file.empty())
    return open_arrays(open_file(source.x), open_file(source.y), source.layout, readout);
  auto file = open_file(source.file);
  if (is_array(file->peek())) return open_arrays(std::move(file), nullptr, source.layout, readout);
  return open_table(std::move(file), settings, remarks);
}

}  // namespace nnrun
