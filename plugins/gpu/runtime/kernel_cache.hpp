#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace nnrun::gpu {

/// Compiled kernels on disk, shared between processes. A key holds all that the binary depends on:
/// source, options, device and driver. Trouble with the disk costs a warning and a compilation.
class KernelCache {
 public:
  /// With a null folder it keeps nothing.
  explicit KernelCache(const char* folder) : folder_(folder == nullptr ? "" : folder) {}

  bool is_on() const { return !folder_.empty(); }
  /// Without reading the entry, which may be damaged.
  bool has(const std::string& key) const;
  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, const std::string& binary) const;

 private:
  std::filesystem::path file_of(const std::string& key) const;

  std::filesystem::path folder_;
};

}  // namespace nnrun::gpu
