#include "run/run_folder.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <ranges>
#include <vector>

#include "base/error.hpp"
#include "config/comments.hpp"
#include "io/history_file.hpp"
#include "run/report/trials.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

/// In the order in which a run first writes them. They are deleted in reverse, so whatever a crash
/// leaves is a state that the run has been in.
constexpr std::string_view run_files[] = {
    run_file::job,         run_file::history, run_file::checkpoint, run_file::model,
    run_file::predictions, run_file::trials,  run_file::report,     run_file::summary};

fs::path pending(fs::path path) {
  return path.replace_extension(".pending" + path.extension().string());
}

bool is_there(const fs::path& path) {
  std::error_code absent;
  return fs::exists(path, absent);
}

/// Text that nnrun puts near the start of each of its files, and that a user's own notes won't
/// have.
std::string_view mark_of(const fs::path& file) {
  const fs::path kind = file.extension();
  if (file.stem().stem() == fs::path(run_file::trials).stem()) return trial_columns;
  return kind == ".toml"   ? defaults_notice
         : kind == ".csv"  ? history_columns
         : kind == ".json" ? R"("nnrun_version":)"
         : kind == ".html" ? R"(<p class="brand">nnrun report</p>)"
                           : R"("format":"nnrun )";
}

/// Its header goes from "row" to a target's "_measured", either of which may have gained a `_`.
bool has_header_of_predictions(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string header;
  for (std::string line; std::getline(stream, line);) {
    header += line;
    if (!header.starts_with("row") || std::ranges::count(header, '"') % 2 == 0) break;
  }
  header.erase(header.find_last_not_of("_\"\r") + 1);
  return header.starts_with("row") && header.ends_with("_measured") &&
         header.find_first_not_of('_', 3) == header.find(',');
}

bool has_its_mark(const fs::path& file) {
  if (file.filename() == run_file::predictions ||
      file.filename() == pending(run_file::predictions)) {
    return has_header_of_predictions(file);
  }
  std::string start(1 << 20, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start.find(mark_of(file)) != std::string::npos;
}

/// Those that are there, the last to be written first.
std::vector<fs::path> files_named_as_a_run(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const std::string_view name : run_files | std::views::reverse) {
    for (const fs::path& file : {folder / name, pending(folder / name)}) {
      // Where a search can't have this name, it does without.
      if (is_there(file) && (name != run_file::trials || has_its_mark(file))) files.push_back(file);
    }
  }
  return files;
}

/// A run's files may have been edited or damaged, but a single one may be a copy among the user's.
void require_a_run(const std::vector<fs::path>& files) {
  const auto foreign = std::ranges::find_if_not(files, has_its_mark);
  if (foreign == files.end() || std::ranges::count_if(files, has_its_mark) > 1) return;
  throw InputError(
      "{}: a run would replace this file, and no run wrote it; choose another folder, or move the "
      "file",
      foreign->string());
}

fs::path make_numbered_folder(const fs::path& parent) {
  make_folder(parent);
  uint64_t highest = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent)) {
    const std::string name = entry.path().filename().string();
    uint32_t number = 0;
    const char* end = name.data() + name.size();
    if (std::from_chars(name.data(), end, number).ptr != end) continue;
    highest = std::max<uint64_t>(highest, number);
  }
  // Another run may be taking a number at the same moment.
  while (true) {
    fs::path folder = parent / fmt::format("{:03}", ++highest);
    if (make_folder(folder)) return folder;
  }
}

fs::path make_run_folder(const fs::path& path) {
  if (path.empty()) return make_numbered_folder("runs");
  make_folder(path);
  return path;
}

}  // namespace

RunFolder::RunFolder(const fs::path& path)
    : path_(make_run_folder(path)), lock_(path_, OpenFile::Mode::folder) {
  if (!lock_.try_lock()) throw InputError("{}: another run is using this folder", path_.string());
}

fs::path RunFolder::operator/(std::string_view name) const {
  return is_pending_ ? pending(path_ / name) : path_ / name;
}

void RunFolder::copy_to(const fs::path& folder) const {
  if (is_there(folder / run_file::model)) return;
  make_folder(folder);
  const auto copy = [&](std::string_view name) {
    if (is_there(path_ / name)) replace_file(folder / name, read_stored_file(path_ / name));
  };
  for (const std::string_view name : run_files) {
    if (name != run_file::model) copy(name);
  }
  copy(run_file::model);
}

void RunFolder::begin_new_run() {
  continue_latest_run();
  is_pending_ = is_there(path_ / run_file::model) || is_there(path_ / run_file::checkpoint);
  for (const std::string_view name : run_files | std::views::reverse) {
    remove_file(pending(path_ / name));
    if (is_pending_ || name == run_file::job) continue;
    if (!is_the_users(name)) remove_file(path_ / name);
  }
}

void RunFolder::continue_latest_run() {
  for (const std::string_view name : run_files) {
    remove_file(draft_of(path_ / name));
    remove_file(draft_of(pending(path_ / name)));
  }
  is_pending_ = is_there(pending(path_ / run_file::job));
  if (!is_pending_ && is_there(pending(path_ / run_file::summary))) take_over();
}

bool RunFolder::is_the_users(std::string_view name) const {
  return (name == run_file::predictions || name == run_file::trials) && is_there(path_ / name) &&
         !has_its_mark(path_ / name);
}

void RunFolder::finish(std::string_view model, const FileWriter& predictions,
                       std::string_view trials, std::string_view report, std::string_view summary) {
  std::vector<FileContents> files{{*this / run_file::model, model}};
  if (!is_the_users(run_file::predictions))
    files.emplace_back(*this / run_file::predictions, predictions);
  if (!trials.empty() && !is_the_users(run_file::trials))
    files.emplace_back(*this / run_file::trials, trials);
  files.emplace_back(*this / run_file::report, report);
  files.emplace_back(*this / run_file::summary, summary);
  replace_files(files);
  if (is_pending_) take_over();
}

void RunFolder::take_over() {
  is_pending_ = false;
  // The earlier run may have been a search, and this one not.
  if (is_there(pending(path_ / run_file::job)) && !is_the_users(run_file::trials))
    remove_file(path_ / run_file::trials);
  for (const std::string_view name : run_files) {
    if (is_the_users(name)) remove_file(pending(path_ / name));
    if (is_there(pending(path_ / name))) move_file(pending(path_ / name), path_ / name);
  }
}

fs::path file_of_latest_run(const fs::path& folder, std::string_view name) {
  const bool is_taking_over =
      is_there(pending(folder / run_file::summary)) && is_there(pending(folder / name));
  return is_taking_over || is_there(pending(folder / run_file::job)) ? pending(folder / name)
                                                                     : folder / name;
}

void require_replaceable(const fs::path& folder, bool overwrite) {
  const std::vector<fs::path> files = files_named_as_a_run(folder);
  require_a_run(files);
  if (files.empty() || overwrite) return;
  throw InputError(
      "{0}: the folder already has a {1}; choose another, replace the run with --overwrite, or "
      "go on with: nnrun resume {0}",
      folder.string(), files.front().filename().string());
}

void require_outside_run(const fs::path& data, const fs::path& folder) {
  for (const fs::path& file : files_named_as_a_run(folder)) {
    if (std::error_code unknown; fs::equivalent(data, file, unknown)) {
      throw InputError("{}: the run would replace its own data; choose another folder",
                       data.string());
    }
  }
}

}  // namespace nnrun
