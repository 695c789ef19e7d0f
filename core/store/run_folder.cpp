#include "store/run_folder.hpp"

#include <fcntl.h>

#include <algorithm>
#include <charconv>

#include "base/error.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

/// The checkpoint goes first, so that a half-cleared folder can't be resumed as the old run.
constexpr std::string_view results[] = {run_file::checkpoint, run_file::model, run_file::summary,
                                        run_file::history};

/// False if it was there already.
bool make_folder(const fs::path& path) {
  std::error_code error;
  const bool made = fs::create_directories(path, error);
  if (error) throw SystemError("{}: can't make the folder: {}", path.string(), error.message());
  return made;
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
    : path_(make_run_folder(path)), lock_(path_, O_RDONLY | O_DIRECTORY) {
  if (!lock_.try_lock()) throw InputError("{}: another run is using this folder", path_.string());
}

void RunFolder::clear() const {
  for (const std::string_view name : results) fs::remove(path_ / name);
}

void require_no_run(const fs::path& folder) {
  const auto refuse_if_there = [&](std::string_view name) {
    if (std::error_code absent; !fs::exists(folder / name, absent)) return;
    throw InputError(
        "{}: the folder already has a {}; choose another, or replace the run with "
        "--overwrite",
        folder.string(), name);
  };
  std::ranges::for_each(results, refuse_if_there);
  refuse_if_there(run_file::job);
}

}  // namespace nnrun
