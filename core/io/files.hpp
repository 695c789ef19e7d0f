#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_system.hpp"

namespace nnrun {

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

/// Throws InputError if it can't be read.
std::string read_stored_file(const std::filesystem::path& path);

}  // namespace nnrun
