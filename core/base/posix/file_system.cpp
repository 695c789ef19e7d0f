#include "base/file_system.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/error.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, std::string_view action) {
  const std::string reason = std::generic_category().message(errno);
  throw SystemError("{}: can't {}: {}", path.string(), action, reason);
}

void sync_entry_of(const fs::path& path) {
  const fs::path folder = fs::absolute(path).parent_path();
  // One may be allowed to add to a folder but not to read it, and then it can't be opened.
  if (::access(folder.c_str(), R_OK) == 0) OpenFile(folder, OpenFile::Mode::folder).sync();
}

int flags_of(OpenFile::Mode mode) {
  if (mode == OpenFile::Mode::folder) return O_RDONLY | O_DIRECTORY;
  return O_WRONLY | (mode == OpenFile::Mode::append ? O_APPEND : O_CREAT | O_TRUNC);
}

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

}  // namespace

OpenFile::OpenFile(const fs::path& path, Mode mode, fs::path name)
    : name_(std::move(name)), descriptor_(::open(path.c_str(), flags_of(mode) | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail(name_, mode == Mode::replace ? "write it" : "open it");
}

OpenFile::~OpenFile() { ::close(descriptor_); }

void OpenFile::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail(name_, "write it");
    if (written > 0) bytes.remove_prefix(written);
  }
}

void OpenFile::append(std::string_view bytes) const {
  const off_t size = ::lseek(descriptor_, 0, SEEK_END);
  try {
    write(bytes);
  } catch (const SystemError&) {
    [[maybe_unused]] const int failed_too = ::ftruncate(descriptor_, size);
    throw;
  }
}

void OpenFile::sync() const {
  // Some file systems can't sync a folder, and say so by EINVAL.
  if (::fsync(descriptor_) != 0 && errno != EINVAL) fail(name_, "write it to the disk");
}

bool OpenFile::try_lock() const {
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) fail(name_, "lock it");
  return false;
}

void move_file(const fs::path& from, const fs::path& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) fail(to, "replace it");
  sync_entry_of(to);
}

void remove_file(const fs::path& path) {
  if (::unlink(path.c_str()) == 0) return sync_entry_of(path);
  if (errno != ENOENT) fail(path, "delete it");
}

bool make_folder(const fs::path& path) {
  std::error_code error;
  std::vector<fs::path> absent;
  for (fs::path above = path; above.has_relative_path() && !fs::exists(above, error);
       above = above.parent_path()) {
    absent.push_back(above);
  }
  const bool made = fs::create_directories(path, error);
  if (error) throw SystemError("{}: can't make the folder: {}", path.string(), error.message());
  for (const fs::path& folder : absent) sync_entry_of(folder);
  return made;
}

std::vector<std::string> paths_matching(const fs::path& pattern) {
  glob_t found{};
  glob(glob_pattern(pattern).c_str(), GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

}  // namespace nnrun
