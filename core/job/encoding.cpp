#include "job/encoding.hpp"

#include <iconv.h>

#include <bit>
#include <cerrno>
#include <cstdint>

#include "base/error.hpp"

namespace nnrun {
namespace {

iconv_t open_converter(Encoding encoding) {
  const char* name = encoding == Encoding::utf16le   ? "UTF-16LE"
                     : encoding == Encoding::utf16be ? "UTF-16BE"
                                                     : "WINDOWS-1252";
  iconv_t converter = iconv_open("UTF-8", name);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw SystemError("this system's iconv can't convert from {}", name);
  }
  return converter;
}

}  // namespace

Encoding detect_encoding(std::string_view start) {
  if (start.starts_with("\xFF\xFE")) return Encoding::utf16le;
  if (start.starts_with("\xFE\xFF")) return Encoding::utf16be;
  if (start.size() >= 4) {
    if (start[0] && !start[1] && start[2] && !start[3]) return Encoding::utf16le;
    if (!start[0] && start[1] && !start[2] && start[3]) return Encoding::utf16be;
  }
  return Encoding::automatic;
}

bool is_utf8(std::string_view text) {
  constexpr std::uint32_t lowest_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
  for (std::size_t i = 0; i < text.size();) {
    const auto lead = static_cast<unsigned char>(text[i++]);
    const int length = std::countl_one(lead);
    if (length == 0) continue;
    if (length == 1 || length > 4) return false;
    std::uint32_t code = lead & (0x7FU >> length);
    for (int k = 1; k < length; ++k, ++i) {
      if (i == text.size() || (text[i] & 0xC0) != 0x80) return false;
      code = code << 6 | (text[i] & 0x3F);
    }
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    if (code < lowest_of_length[length] || code > 0x10FFFF || surrogate) return false;
  }
  return true;
}

Decoder::Decoder(Encoding encoding) : converter_(open_converter(encoding), iconv_close) {}

bool Decoder::decode(std::string_view piece, std::string& out) {
  pending_ += piece;
  char* from = pending_.data();
  std::size_t unread = pending_.size();
  std::size_t room = 3 * unread;  // No byte of either encoding becomes more than three.
  out.resize(out.size() + room);
  char* to = out.data() + out.size() - room;
  const bool stopped = iconv(converter_.get(), &from, &unread, &to, &room) == SIZE_MAX;
  const bool valid = !stopped || errno == EINVAL;
  out.resize(out.size() - room);
  pending_.erase(0, pending_.size() - unread);
  return valid;
}

}  // namespace nnrun
