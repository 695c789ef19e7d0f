#include "data/files/input_file.hpp"

#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/error.hpp"
#include "base/sha256.hpp"

namespace nnrun {
namespace {

constexpr std::size_t piece_size = 1 << 20;
constexpr int gzip_window_bits = 16 + MAX_WBITS;

}  // namespace

class InputFile::Producer {
 public:
  explicit Producer(const std::string& name)
      : name_(name), file_(std::fopen(name.c_str(), "rb"), std::fclose) {
    if (!file_) refuse_with_errno();
    read_stored(stored_);
    gzipped_ = stored_.starts_with("\x1F\x8B");
    if (gzipped_ && inflateInit2(&stream_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
    offer_stored();
  }
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;
  ~Producer() {
    if (gzipped_) inflateEnd(&stream_);
  }

  /// Fills `piece`, whose memory is used again. Only the last piece is short.
  std::string produce(std::string piece) {
    if (gzipped_) {
      unpack(piece);
    } else if (stored_.empty()) {
      read_stored(piece);
    } else {
      piece = std::exchange(stored_, {});
    }
    return piece;
  }

  std::string sha256() { return hash_.finish(); }

 private:
  [[noreturn]] void refuse_with_errno() const {
    throw InputError("{}: {}", name_, std::generic_category().message(errno));
  }

  void read_stored(std::string& bytes) {
    bytes.resize(piece_size);
    bytes.resize(std::fread(bytes.data(), 1, piece_size, file_.get()));
    if (std::ferror(file_.get())) refuse_with_errno();
    hash_.add(bytes);
  }

  void offer_stored() {
    stream_.next_in = reinterpret_cast<Bytef*>(stored_.data());
    stream_.avail_in = static_cast<uInt>(stored_.size());
  }

  void unpack(std::string& piece) {
    piece.resize(piece_size);
    stream_.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream_.avail_out = piece_size;
    while (stream_.avail_out > 0) {
      if (stream_.avail_in == 0) {
        read_stored(stored_);
        offer_stored();
      }
      if (between_members_ && stream_.avail_in == 0) break;
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_BUF_ERROR) throw InputError("{}: the gzip data is cut short", name_);
      if (status != Z_OK && status != Z_STREAM_END) {
        throw InputError("{}: the gzip data is damaged ({})", name_,
                         stream_.msg ? stream_.msg : zError(status));
      }
      between_members_ = status == Z_STREAM_END;
      if (between_members_) inflateReset(&stream_);
    }
    piece.resize(piece_size - stream_.avail_out);
  }

  std::string name_, stored_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  Sha256 hash_;
  z_stream stream_{};
  bool gzipped_ = false, between_members_ = false;
};

InputFile::InputFile(const std::filesystem::path& path)
    : name_(path.string()),
      producer_(std::make_unique<Producer>(name_)),
      ahead_(std::async(std::launch::deferred, &Producer::produce, producer_.get(), "")) {}

InputFile::~InputFile() = default;

std::string_view InputFile::peek() {
  if (position_ == piece_.size() && ahead_.valid()) {
    std::string spent = std::exchange(piece_, ahead_.get());
    position_ = 0;
    if (piece_.size() == piece_size) {
      ahead_ = std::async(&Producer::produce, producer_.get(), std::move(spent));
    }
  }
  return std::string_view(piece_).substr(position_);
}

std::string_view InputFile::take_piece() { return take(peek().size()); }

std::string_view InputFile::take(std::size_t size) {
  const auto take_at_most = [this](std::size_t most) {
    const std::string_view bytes = peek().substr(0, most);
    position_ += bytes.size();
    return bytes;
  };
  if (peek().size() >= size) return take_at_most(size);
  joined_.clear();
  while (joined_.size() < size && !peek().empty()) joined_ += take_at_most(size - joined_.size());
  return joined_;
}

std::string InputFile::sha256() { return producer_->sha256(); }

}  // namespace nnrun
