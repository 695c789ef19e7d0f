#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace nnrun {

/// An open file or folder. Failures throw SystemError, with the path and the system's reason.
class OpenFile {
 public:
  /// `flags` are those of open(2).
  OpenFile(std::filesystem::path path, int flags);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  void write(std::string_view bytes) const;
  void sync() const;
  /// False if another process holds the lock. It lasts until the file is closed.
  bool try_lock() const;

 private:
  std::filesystem::path path_;
  int descriptor_;
};

/// Whatever happens, even to the power supply, `path` then has its old contents or all the new.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

/// Throws InputError if it can't be read.
std::string read_stored_file(const std::filesystem::path& path);

}  // namespace nnrun
