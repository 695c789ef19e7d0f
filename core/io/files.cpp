#include "io/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>
#include <vector>

#include "base/error.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

[[noreturn]] void fail(const fs::path& path, std::string_view action) {
  const std::string reason = last_error();
  throw SystemError("{}: can't {}: {}", path.string(), action, reason);
}

void sync_entry_of(const fs::path& path) {
  const fs::path folder = fs::absolute(path).parent_path();
  // One may be allowed to add to a folder but not to read it, and then it can't be opened.
  if (::access(folder.c_str(), R_OK) == 0) OpenFile(folder, O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace

OpenFile::OpenFile(const fs::path& path, int flags, fs::path name)
    : name_(std::move(name)), descriptor_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail(name_, (flags & O_CREAT) != 0 ? "write it" : "open it");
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

void replace_file(const fs::path& path, std::string_view bytes) { replace_files({{path, bytes}}); }

void replace_files(const std::vector<FileContents>& files) {
  try {
    for (const auto& [path, write] : files) {
      const OpenFile draft(draft_of(path), O_WRONLY | O_CREAT | O_TRUNC, path);
      write([&](std::string_view bytes) { draft.write(bytes); });
      draft.sync();
    }
    for (const FileContents& file : files) move_file(draft_of(file.path), file.path);
  } catch (...) {
    for (const FileContents& file : files) ::unlink(draft_of(file.path).c_str());
    throw;
  }
}

fs::path draft_of(fs::path path) { return path += ".partial"; }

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

std::string read_stored_file(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) throw InputError("{}: can't read it: {}", path.string(), error.message());
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw InputError("{}: can't read it: {}", path.string(), last_error());
  }
  return bytes;
}

}  // namespace nnrun
