#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace nnrun {

/// An open file or folder. Failures throw SystemError, with the path and the system's reason.
class OpenFile {
 public:
  /// `flags` are those of open(2).
  OpenFile(const std::filesystem::path& path, int flags) : OpenFile(path, flags, path) {}
  /// Messages call it `name`.
  OpenFile(const std::filesystem::path& path, int flags, std::filesystem::path name);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  void write(std::string_view bytes) const;
  /// Of a file opened with O_APPEND. If it fails, none of the bytes stay.
  void append(std::string_view bytes) const;
  void sync() const;
  /// False if another process holds the lock. It lasts until the file is closed.
  bool try_lock() const;

 private:
  std::filesystem::path name_;
  int descriptor_;
};

/// Whatever happens, even to the power supply, `path` then has its old contents or all the new.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

/// Hands a file's bytes to its argument, in as many pieces as it likes.
using FileWriter = std::function<void(const std::function<void(std::string_view)>&)>;

struct FileContents {
  FileContents(std::filesystem::path file, FileWriter writer)
      : path(std::move(file)), write(std::move(writer)) {}
  /// The bytes outlive it.
  FileContents(std::filesystem::path file, std::string_view bytes)
      : path(std::move(file)), write([bytes](const auto& put) { put(bytes); }) {}

  std::filesystem::path path;
  FileWriter write;
};
/// For files that belong together: none is replaced until all are on the disk.
void replace_files(const std::vector<FileContents>& files);

/// Where a file is written before it takes its place. A crash can leave one behind.
std::filesystem::path draft_of(std::filesystem::path path);

// Once one of these returns, what it did outlasts a power failure.
void move_file(const std::filesystem::path& from, const std::filesystem::path& to);
/// Does nothing if there is none.
void remove_file(const std::filesystem::path& path);
/// With its parents. False if it was there already.
bool make_folder(const std::filesystem::path& path);

/// Throws InputError if it can't be read.
std::string read_stored_file(const std::filesystem::path& path);

}  // namespace nnrun
