#include "base/spill_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <utility>

#include "base/error.hpp"

namespace nnrun {

SpillFile::~SpillFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::optional<uint64_t> SpillFile::put(std::span<const std::byte> bytes) {
  constexpr uint64_t kept_in_memory = 16 << 20;
  offered_ += bytes.size();
  if (offered_ <= kept_in_memory || has_failed_) return std::nullopt;
  if (descriptor_ < 0) {
    std::error_code absent;
    std::string name = std::filesystem::temp_directory_path(absent) / "nnrun-XXXXXX";
    if (!absent) descriptor_ = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ >= 0) unlink(name.c_str());
  }
  has_failed_ = write(descriptor_, bytes.data(), bytes.size()) != std::ssize(bytes);
  if (has_failed_) return std::nullopt;
  return std::exchange(size_, size_ + bytes.size());
}

void SpillFile::get(uint64_t place, std::span<std::byte> bytes) const {
  if (pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(place)) !=
      std::ssize(bytes))
    throw SystemError("the rows can't be read back from their temporary file in TMPDIR");
}

}  // namespace nnrun
