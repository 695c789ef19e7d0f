#pragma once

#include <cstddef>
#include <filesystem>
#include <future>
#include <memory>
#include <string>
#include <string_view>

namespace nnrun {

/// A file's content from start to end, unpacked where it is gzipped. A second thread reads,
/// hashes and unpacks one piece ahead.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  ~InputFile();

  const std::string& name() const { return name_; }

  /// The next bytes, without taking them: a piece of any size, empty only at the end.
  std::string_view peek();
  std::string_view take_piece();
  /// The next `size` bytes, or fewer at the end. They last until the next call.
  std::string_view take(std::size_t size);

  /// The SHA-256 of the file as it is stored. Call it once, at the end.
  std::string sha256();

 private:
  class Producer;

  std::string name_, piece_, joined_;
  std::size_t position_ = 0;
  std::unique_ptr<Producer> producer_;
  std::future<std::string> ahead_;
};

}  // namespace nnrun
