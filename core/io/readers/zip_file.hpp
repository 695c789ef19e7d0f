#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/readers/input_file.hpp"

struct zip;

namespace nnrun {

bool is_zip(std::string_view start);

/// The files in a zip archive.
class ZipFile {
 public:
  struct Member {
    std::string name;
    std::size_t index, size, packed_size;
  };

  /// Reads `file` to its end.
  explicit ZipFile(InputFile& file);

  const std::string& name() const { return name_; }
  const DataFile& stored() const { return stored_; }
  /// Without folders, and what macOS adds to the archives that it makes.
  const std::vector<Member>& members() const { return members_; }
  /// Null where there is none.
  const Member* find(std::string_view name) const;

  /// The first `wanted` bytes of a member, under the name `shown`. Reading past its end checks its
  /// checksum.
  std::unique_ptr<InputFile> open(const Member& member, const std::string& shown,
                                  std::size_t wanted = SIZE_MAX) const;

 private:
  [[noreturn]] void refuse(std::string_view cause) const;
  std::shared_ptr<zip> connect() const;

  std::string name_;
  DataFile stored_;
  std::vector<Member> members_;
  mutable std::shared_ptr<zip> connection_;
};

}  // namespace nnrun
