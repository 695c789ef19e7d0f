// Workbooks. An input is the names and the contents of their parts, with NUL bytes between them. It
// is zipped here, since a checksum would stop nearly every changed archive at the door.

#include <zlib.h>

#include "loading.hpp"

namespace nnrun {
namespace {

/// In little-endian order.
std::string field(std::size_t value, std::size_t size) {
  std::string bytes;
  for (; bytes.size() < size; value >>= 8) bytes += static_cast<char>(value);
  return bytes;
}

std::string zipped(std::string_view parts) {
  const auto take = [&] {
    const std::string_view part = parts.substr(0, parts.find('\0'));
    parts.remove_prefix(std::min(part.size() + 1, parts.size()));
    return std::string(part);
  };
  std::string files, directory;
  std::size_t count = 0;
  for (; !parts.empty(); ++count) {
    const std::string name = take(), content = take();
    const auto checksum =
        crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size());
    const std::string sizes =
        field(content.size(), 4) + field(content.size(), 4) + field(name.size(), 4);
    const std::string head = fmt::format("{}{}{}", field(10, 10), field(checksum, 4), sizes);
    directory += fmt::format("PK\1\2{}{}{}{}{}", field(10, 2), head, field(0, 10),
                             field(files.size(), 4), name);
    files += fmt::format("PK\3\4{}{}{}", head, name, content);
  }
  return fmt::format("{0}{1}PK\5\6{2}{3}{3}{4}{5}", files, directory, field(0, 4), field(count, 2),
                     field(directory.size(), 4), field(files.size(), 6));
}

}  // namespace

void fuzz(std::string_view bytes) {
  const std::string file = file_of(zipped(bytes));
  static const Job job =
      make_job(std::vector<Override>{{"data.train", file}, {"data.targets", "y"}});
  load_as_data(job, file);
}

}  // namespace nnrun
