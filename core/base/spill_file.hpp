#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace nnrun {

/// A nameless file in TMPDIR for bytes that would fill the memory. It is made when first needed.
class SpillFile {
 public:
  SpillFile() = default;
  SpillFile(const SpillFile&) = delete;
  ~SpillFile();

  /// Where the bytes now lie. Nothing if the caller is to keep them: the first 16 MiB, and all
  /// that the disk doesn't take.
  std::optional<uint64_t> put(std::span<const std::byte> bytes);
  /// Throws SystemError.
  void get(uint64_t place, std::span<std::byte> bytes) const;

 private:
  int descriptor_ = -1;
  uint64_t offered_ = 0, size_ = 0;
  bool has_failed_ = false;
};

}  // namespace nnrun
