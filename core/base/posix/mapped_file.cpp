#include "base/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/error.hpp"

namespace nnrun {

MappedFile::MappedFile(std::string name)
    : name_(std::move(name)), descriptor_(open(name_.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status{};
  if (descriptor_ >= 0 && fstat(descriptor_, &status) == 0) {
    size_ = static_cast<std::size_t>(status.st_size);
    written_at_ = {status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    memory_ = mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor_, 0);
    if (memory_ != MAP_FAILED) return;
  }
  const std::string cause = std::generic_category().message(errno);
  if (descriptor_ >= 0) close(descriptor_);
  throw InputError("{}: the file can't be mapped: {}", name_, cause);
}

MappedFile::~MappedFile() {
  munmap(memory_, size_);
  close(descriptor_);
}

void MappedFile::copy(std::size_t offset, std::span<char> out) const {
  const ssize_t count = pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset));
  if (count < 0) throw SystemError("{}: {}", name_, std::generic_category().message(errno));
  if (count < std::ssize(out)) refuse_change();
}

void MappedFile::release(std::size_t begin, std::size_t end) const {
  constexpr std::size_t mapped_at_once = 2 << 20;  // The most that one fault brings along
  begin -= std::min(begin, begin % mapped_at_once + mapped_at_once);
  end = std::min(end + mapped_at_once, size_);
  madvise(static_cast<char*>(memory_) + begin, end - begin, MADV_DONTNEED);
}

void MappedFile::require_unchanged() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || std::cmp_not_equal(status.st_size, size_) ||
      status.st_mtim.tv_sec != written_at_.first || status.st_mtim.tv_nsec != written_at_.second) {
    refuse_change();
  }
}

void MappedFile::refuse_change() const {
  throw InputError("{}: the file was written to while its rows were in use", name_);
}

}  // namespace nnrun
