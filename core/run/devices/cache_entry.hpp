#pragma once

#include <chrono>
#include <filesystem>
#include <string>

namespace nnrun {

/// Something remembered about this machine's devices: a file in the cache folder. One that is
/// absent, damaged or can't be written only costs a measurement or a check.
class CacheEntry {
 public:
  /// It holds for this version of nnrun and this build of the plugin.
  CacheEntry(const char* folder, const std::filesystem::path& plugin, const std::string& subject);

  /// Empty if there is none.
  std::string read() const;
  bool is_older_than(std::chrono::hours age) const;
  void write(const std::string& text) const;
  void forget() const;

 private:
  std::string heading_;
  std::filesystem::path file_;
};

}  // namespace nnrun
