#include "store/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "base/error.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

[[noreturn]] void fail(const fs::path& path, std::string_view action) {
  const std::string reason = last_error();
  throw SystemError("{}: can't {}: {}", path.string(), action, reason);
}

}  // namespace

OpenFile::OpenFile(fs::path path, int flags)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail(path_, "open it");
}

OpenFile::~OpenFile() { ::close(descriptor_); }

void OpenFile::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail(path_, "write it");
    if (written > 0) bytes.remove_prefix(written);
  }
}

void OpenFile::sync() const {
  // Some file systems can't sync a folder, and say so by EINVAL.
  if (::fsync(descriptor_) != 0 && errno != EINVAL) fail(path_, "write it to the disk");
}

bool OpenFile::try_lock() const {
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) fail(path_, "lock it");
  return false;
}

void replace_file(const fs::path& path, std::string_view bytes) {
  const fs::path draft = fs::path(path) += ".partial";
  try {
    const OpenFile file(draft, O_WRONLY | O_CREAT | O_TRUNC);
    file.write(bytes);
    file.sync();
    if (::rename(draft.c_str(), path.c_str()) != 0) fail(path, "replace it");
  } catch (const SystemError&) {
    ::unlink(draft.c_str());
    throw;
  }
  OpenFile(fs::absolute(path).parent_path(), O_RDONLY | O_DIRECTORY).sync();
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
