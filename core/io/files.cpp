#include "io/files.hpp"

#include <cerrno>
#include <fstream>
#include <system_error>
#include <vector>

#include "base/error.hpp"

namespace nnrun {

namespace fs = std::filesystem;

void replace_file(const fs::path& path, std::string_view bytes) { replace_files({{path, bytes}}); }

void replace_files(const std::vector<FileContents>& files) {
  try {
    for (const auto& [path, write] : files) {
      const OpenFile draft(draft_of(path), OpenFile::Mode::replace, path);
      write([&](std::string_view bytes) { draft.write(bytes); });
      draft.sync();
    }
    for (const FileContents& file : files) move_file(draft_of(file.path), file.path);
  } catch (...) {
    std::error_code ignored;
    for (const FileContents& file : files) {
      if (!fs::is_directory(draft_of(file.path), ignored)) fs::remove(draft_of(file.path), ignored);
    }
    throw;
  }
}

fs::path draft_of(fs::path path) { return path += ".partial"; }

std::string read_stored_file(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) throw InputError("{}: can't read it: {}", path.string(), error.message());
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw InputError("{}: can't read it: {}", path.string(),
                     std::generic_category().message(errno));
  }
  return bytes;
}

}  // namespace nnrun
