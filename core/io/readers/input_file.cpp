#include "io/readers/input_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "base/error.hpp"
#include "base/sha256.hpp"

namespace nnrun {
namespace {

constexpr std::size_t piece_size = 1 << 20;

}  // namespace

/// The bytes on the disk, hashed as they pass. A pipe can't be rewound, so its start is kept.
class InputFile::Stored {
 public:
  explicit Stored(const std::string& name)
      : name_(name), file_(std::fopen(name.c_str(), "rbe"), std::fclose) {
    if (!file_) refuse_with_errno();
    start_.resize(read_on(start_.data(), start_.size()));
  }

  bool is_gzipped() const { return start_ == "\x1F\x8B"; }

  std::size_t read(char* out, std::size_t size) {
    const std::size_t kept = start_.copy(out, size);
    start_.erase(0, kept);
    return kept + read_on(out + kept, size - kept);
  }

  std::string sha256() { return hash_.finish(); }

 private:
  [[noreturn]] void refuse_with_errno() const {
    throw InputError("{}: {}", name_, std::generic_category().message(errno));
  }

  std::size_t read_on(char* out, std::size_t size) {
    size = std::fread(out, 1, size, file_.get());
    if (std::ferror(file_.get())) refuse_with_errno();
    hash_.add(std::string_view(out, size));
    return size;
  }

  std::string name_, start_ = "..";
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  Sha256 hash_;
};

InputFile::InputFile(const std::filesystem::path& path)
    : name_(path.string()),
      stored_(std::make_unique<Stored>(name_)),
      content_(std::bind_front(&Stored::read, stored_.get())) {
  std::error_code no_size;
  const std::size_t size = std::filesystem::file_size(path, no_size);
  if (stored_->is_gzipped()) content_ = inflated(std::move(content_), name_);
  if (no_size) return;
  is_plain_ = !stored_->is_gzipped();
  most_size_ = is_plain_ ? size : size * greatest_deflate_ratio;
}

InputFile::InputFile(std::string name, ByteSource content, std::size_t size, DataFile archive)
    : name_(std::move(name)),
      most_size_(size),
      stored_as_(std::move(archive)),
      content_(std::move(content)) {}

InputFile::InputFile(std::string name, ByteSource content)
    : name_(std::move(name)), most_size_(1 << 16), is_live_(true), content_(std::move(content)) {}

InputFile::~InputFile() = default;

/// Fills `piece`, whose memory is used again. Only the last piece is short, unless it is live.
std::string InputFile::produce(std::string piece) const {
  // Clearing a whole piece would be most of the work for a small file.
  piece.resize(std::min(most_size_, piece_size - 1) + 1);
  piece.resize(content_(piece.data(), piece.size()));
  if (piece.size() > most_size_ && !is_live_)
    throw InputError("{}: it holds more than its stated size", name_);
  return piece;
}

std::string_view InputFile::peek() {
  if (position_ == piece_.size() && ahead_.valid()) {
    std::string spent = std::exchange(piece_, ahead_.get());
    position_ = 0;
    if (is_live_ && !piece_.empty())
      ahead_ = std::async(std::launch::deferred, &InputFile::produce, this, std::move(spent));
    else if (piece_.size() == piece_size)
      ahead_ = std::async(&InputFile::produce, this, std::move(spent));
  }
  return std::string_view(piece_).substr(position_);
}

std::string_view InputFile::take_at_most(std::size_t size) {
  const std::string_view bytes = peek().substr(0, size);
  position_ += bytes.size();
  taken_ += bytes.size();
  return bytes;
}

std::string_view InputFile::take_piece() { return take_at_most(SIZE_MAX); }

std::string_view InputFile::take(std::size_t size) {
  if (peek().size() >= size) return take_at_most(size);
  joined_.clear();
  while (joined_.size() < size && !peek().empty()) joined_ += take_at_most(size - joined_.size());
  return joined_;
}

std::size_t InputFile::skip(std::size_t size) {
  std::size_t skipped = 0;
  while (skipped < size && !peek().empty()) skipped += take_at_most(size - skipped).size();
  return skipped;
}

DataFile InputFile::finish() {
  skip(SIZE_MAX);
  if (stored_ && stored_as_.sha256.empty())
    stored_as_ = {.path = name_, .sha256 = stored_->sha256()};
  return stored_as_;
}

DataFile InputFile::finish_plain() {
  if (is_plain_) return finish();
  throw InputError("{}: .mat, .npz, .xlsx and .zip can't be read from a pipe or through gzip",
                   name_);
}

}  // namespace nnrun
