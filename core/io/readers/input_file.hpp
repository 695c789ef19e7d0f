#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <future>
#include <memory>
#include <string>
#include <string_view>

#include "data/settings.hpp"
#include "io/readers/unpacking.hpp"

namespace nnrun {

/// A file's content from start to end, unpacked where it is gzipped. A second thread reads,
/// hashes and unpacks one piece ahead.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  /// A part of `archive`, of at most `size` bytes.
  InputFile(std::string name, ByteSource content, std::size_t size, DataFile archive);
  /// A stream, whose `content` gives what has arrived. It is asked only when nothing else is left.
  InputFile(std::string name, ByteSource content);
  ~InputFile();

  const std::string& name() const { return name_; }
  /// Whether the content is that of a regular file, so that it can be opened again or mapped.
  bool is_plain() const { return is_plain_; }
  bool is_live() const { return is_live_; }
  /// The number of bytes taken.
  std::size_t position() const { return taken_; }
  /// A bound on the bytes still to come, which is exact for a plain file.
  std::size_t most_left() const { return most_size_ - std::min(most_size_, taken_); }

  /// The next bytes, without taking them: a piece of any size, empty only at the end.
  std::string_view peek();
  std::string_view take_piece();
  /// The next `size` bytes, or fewer at the end. They last until the next call.
  std::string_view take(std::size_t size);
  /// Passes over `size` bytes, or fewer at the end, and returns how many.
  std::size_t skip(std::size_t size);

  /// Reads what is left, and tells which stored file it was.
  DataFile finish();
  /// The same for a file that is then opened again by its name.
  DataFile finish_plain();

 private:
  class Stored;

  std::string produce(std::string piece) const;
  std::string_view take_at_most(std::size_t size);

  std::string name_, piece_, joined_;
  std::size_t position_ = 0, taken_ = 0, most_size_ = SIZE_MAX;
  bool is_plain_ = false, is_live_ = false;
  std::unique_ptr<Stored> stored_;
  DataFile stored_as_;
  ByteSource content_;
  std::future<std::string> ahead_ =
      std::async(std::launch::deferred, &InputFile::produce, this, "");
};

}  // namespace nnrun
