#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace nnrun {

/// A whole file as read-only memory, which the system fills from the disk and may take back.
class MappedFile {
 public:
  explicit MappedFile(std::string name);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return {static_cast<const char*>(memory_), size_}; }
  /// For a few bytes far from any others, this is cheaper than mapping their pages.
  void copy(std::size_t offset, std::span<char> out) const;
  /// Takes these bytes' pages out of the process's memory. They can still be read.
  void release(std::size_t begin, std::size_t end) const;
  void require_unchanged() const;

 private:
  [[noreturn]] void refuse_change() const;

  std::string name_;
  int descriptor_;
  std::size_t size_ = 0;
  std::pair<std::int64_t, std::int64_t> written_at_;
  void* memory_ = nullptr;
};

}  // namespace nnrun
