#include "base/encoding.hpp"

#include <iconv.h>
#include <utf8proc.h>

#include <cerrno>
#include <cstdint>
#include <utility>

#include "base/error.hpp"

namespace nnrun {
namespace {

/// UTF-16 starts with a byte-order mark, or with Latin letters that have every other byte zero.
Encoding encoding_of(std::string_view start) {
  const auto is_latin = [&](std::size_t low) {
    return start.size() >= 4 && start[low] && start[low + 2] && !start[1 - low] && !start[3 - low];
  };
  if (start.starts_with("\xFF\xFE") || is_latin(0)) return Encoding::utf16le;
  return start.starts_with("\xFE\xFF") || is_latin(1) ? Encoding::utf16be : Encoding::utf8;
}

}  // namespace

bool is_utf8(std::string_view text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.begin());
  return utf8proc_decompose(bytes, std::ssize(text), nullptr, 0, {}) >= 0;
}

bool make_utf8(std::string& text) {
  if (is_utf8(text)) return true;
  thread_local const Decoder windows(Encoding::windows1252);
  return Decoder(windows).decode(std::exchange(text, {}), text);
}

Decoder::Decoder(Encoding encoding, std::string_view start) {
  if (encoding == Encoding::automatic) encoding = encoding_of(start);
  if (encoding == Encoding::utf8) return;
  const char* name = encoding == Encoding::utf16le   ? "UTF-16LE"
                     : encoding == Encoding::utf16be ? "UTF-16BE"
                                                     : "WINDOWS-1252";
  iconv_t converter = iconv_open("UTF-8", name);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw SystemError("this system's iconv can't convert from {}", name);
  converter_.reset(converter, iconv_close);
}

bool Decoder::decode(std::string_view piece, std::string& out) {
  bool is_valid = true;
  (converter_ ? pending_ : out) += piece;
  if (converter_) {
    std::size_t unread = pending_.size(), room = 3 * unread;  // No byte becomes more than three.
    out.resize(out.size() + room);
    char *from = pending_.data(), *to = out.data() + out.size() - room;
    is_valid = iconv(converter_.get(), &from, &unread, &to, &room) != SIZE_MAX || errno == EINVAL;
    out.resize(out.size() - room);
    pending_.erase(0, pending_.size() - unread);
  }
  if (std::exchange(is_at_start_, false) && out.starts_with("\uFEFF")) out.erase(0, 3);
  return is_valid;
}

}  // namespace nnrun
