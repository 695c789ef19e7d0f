#include "io/readers/unpacking.hpp"

#include <zlib.h>

#include <memory>

#include "base/error.hpp"

namespace nnrun {
namespace {

constexpr std::size_t unpacked_freely = 256 << 20;
constexpr std::size_t greatest_expansion = 500;

class Inflater {
 public:
  Inflater(ByteSource packed, std::string name)
      : source_(std::move(packed)), name_(std::move(name)) {
    constexpr int either_header = 32;
    if (inflateInit2(&stream_, either_header + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  std::size_t read(char* out, std::size_t size) {
    stream_.next_out = reinterpret_cast<Bytef*>(out);
    stream_.avail_out = static_cast<uInt>(size);
    while (stream_.avail_out > 0) {
      if (stream_.avail_in == 0) refill();
      if (between_members_ && stream_.avail_in == 0) break;
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_BUF_ERROR) throw InputError("{}: the packed data is cut short", name_);
      if (status != Z_OK && status != Z_STREAM_END) {
        throw InputError("{}: the packed data is damaged ({})", name_,
                         stream_.msg ? stream_.msg : zError(status));
      }
      between_members_ = status == Z_STREAM_END;
      if (between_members_) inflateReset(&stream_);
    }
    unpacked_ += size - stream_.avail_out;
    check_expansion(name_, packed_ - stream_.avail_in, unpacked_);
    return size - stream_.avail_out;
  }

 private:
  void refill() {
    stream_.next_in = reinterpret_cast<Bytef*>(buffer_.data());
    stream_.avail_in = static_cast<uInt>(source_(buffer_.data(), buffer_.size()));
    packed_ += stream_.avail_in;
  }

  ByteSource source_;
  std::string name_, buffer_ = std::string(1 << 16, '\0');
  z_stream stream_{};
  std::size_t packed_ = 0, unpacked_ = 0;
  bool between_members_ = false;
};

}  // namespace

ByteSource bytes_of(std::string bytes) {
  const auto held = std::make_shared<const std::string>(std::move(bytes));
  return [held, taken = std::size_t{0}](char* out, std::size_t size) mutable {
    size = held->copy(out, size, taken);
    taken += size;
    return size;
  };
}

void check_expansion(const std::string& name, std::size_t packed, std::size_t unpacked) {
  if (unpacked <= unpacked_freely || unpacked / greatest_expansion <= packed) return;
  throw InputError(
      "{}: it unpacks to over {} MiB and over {} times its size, which is the limit; save it "
      "without compression",
      name, unpacked_freely >> 20, greatest_expansion);
}

ByteSource inflated(ByteSource packed, std::string name) {
  return std::bind_front(&Inflater::read,
                         std::make_shared<Inflater>(std::move(packed), std::move(name)));
}

}  // namespace nnrun
