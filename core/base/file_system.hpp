#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// What std::filesystem lacks: syncs, locks and globs.
namespace nnrun {

/// An open file or folder. Failures throw SystemError, with the path and the system's reason.
class OpenFile {
 public:
  enum class Mode { replace, append, folder };

  OpenFile(const std::filesystem::path& path, Mode mode) : OpenFile(path, mode, path) {}
  /// Messages call it `name`.
  OpenFile(const std::filesystem::path& path, Mode mode, std::filesystem::path name);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  void write(std::string_view bytes) const;
  /// Of a file opened to append. If it fails, none of the bytes stay.
  void append(std::string_view bytes) const;
  void sync() const;
  /// False if another process holds the lock. It lasts until the file is closed.
  bool try_lock() const;

 private:
  std::filesystem::path name_;
  int descriptor_;
};

// Once one of these returns, what it did outlasts a power failure.
void move_file(const std::filesystem::path& from, const std::filesystem::path& to);
/// Does nothing if there is none.
void remove_file(const std::filesystem::path& path);
/// With its parents. False if it was there already.
bool make_folder(const std::filesystem::path& path);

/// The paths that match a shell's pattern, in no order. Folders that exist are taken literally,
/// even with a bracket in their name.
std::vector<std::string> paths_matching(const std::filesystem::path& pattern);

}  // namespace nnrun
