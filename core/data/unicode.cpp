#include "data/unicode.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace nnrun {
namespace {

/// What isn't UTF-8 stays as it is.
std::string normalized(std::string_view text, int options) {
  utf8proc_uint8_t* mapped = nullptr;
  const auto size = utf8proc_map(
      reinterpret_cast<const utf8proc_uint8_t*>(text.begin()), std::ssize(text), &mapped,
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
  const std::unique_ptr<void, void (*)(void*)> owner(mapped, std::free);
  if (size == UTF8PROC_ERROR_NOMEM) throw std::bad_alloc();
  return size < 0 ? std::string(text) : std::string(mapped, mapped + size);
}

}  // namespace

bool is_ascii(std::string_view text) {
  std::uint64_t bits = 0, word = 0;
  for (; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.begin(), sizeof word);
    bits |= word;
  }
  for (const char c : text) bits |= static_cast<unsigned char>(c);
  return (bits & 0x8080808080808080) == 0;
}

std::string composed(std::string_view text) {
  const auto may_combine = [](unsigned char byte) { return byte >= 0xCC; };  // From U+0300 on
  return std::ranges::any_of(text, may_combine) ? normalized(text, 0) : std::string(text);
}

std::string casefolded(std::string_view text) {
  return normalized(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
}

std::string folded(std::string_view name) {
  if (name.size() > 1 && name.starts_with('#')) name.remove_prefix(1);
  std::string kept = !is_ascii(name)
                         ? normalized(name, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE)
                         : std::string(name);
  std::erase_if(kept, [](char c) { return std::ranges::count(std::string_view(" _\t\r\n"), c); });
  for (char& c : kept) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return kept;
}

}  // namespace nnrun
