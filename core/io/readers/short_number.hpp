#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <string_view>

namespace nnrun {

static_assert(std::endian::native == std::endian::little);

/// Up to eight characters, taken as one word: a loop over runs of uneven length would end in a
/// mispredicted branch.
struct DigitRun {
  std::uint64_t value = 0;
  unsigned marks = 0;   ///< Decimal marks; over 1 also stands for any other character
  unsigned places = 0;  ///< Digits behind the mark

  [[gnu::always_inline]] DigitRun(const char* text, std::size_t size, char decimal) {
    constexpr std::uint64_t each_byte = 0x0101010101010101;
    std::memcpy(&value, text, sizeof value);
    value = (value ^ '0' * each_byte) << (64 - 8 * size);
    if (const auto over_nine = (value | (value + 0x76 * each_byte)) & 0x80 * each_byte) {
      const unsigned shift = std::countr_zero(over_nine) - 7;
      const bool is_mark = static_cast<char>(value >> shift) == (decimal ^ '0');
      marks = is_mark && (over_nine & (over_nine - 1)) == 0 ? 1 : 2;
      places = 7 - shift / 8;
      const std::uint64_t behind = ~std::uint64_t{0xFF} << shift;
      value = (value << 8 & ~behind) | (value & behind);
    }
    value = (value * (10 << 8 | 1)) >> 8 & 0x00FF00FF00FF00FF;
    value = (value * (100 << 16 | 1)) >> 16 & 0x0000FFFF0000FFFF;
    value = (value * (10'000ULL << 32 | 1)) >> 32;
  }
};

/// Reads a cell such as -12.5, of up to 15 characters behind the sign; false for any other. Eight
/// bytes past its end must be readable. Such digits and a power of ten are both exact, so one
/// division rounds correctly. fast_float does the same, in several times as long.
[[gnu::always_inline]] inline bool parse_short_number(std::string_view cell, char decimal,
                                                      double& number) {
  static constexpr double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                      1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  static constexpr double signs[] = {1, -1};
  const bool is_negative = cell.starts_with('-');
  const double sign = signs[is_negative];
  const char* text = cell.data() + is_negative;
  const std::size_t size = cell.size() - is_negative;
  if (size == 0 || size > std::size(powers)) return false;
  DigitRun digits(text, size > 8 ? size - 8 : size, decimal);
  if (size > 8) {
    const DigitRun last(text + size - 8, 8, decimal);
    digits.value = digits.value * (last.marks ? 10'000'000 : 100'000'000) + last.value;
    digits.places = digits.marks ? digits.places + 8 : last.places;
    digits.marks += last.marks;
  }
  number = static_cast<double>(static_cast<std::int64_t>(digits.value)) * sign;
  if (digits.marks == 0) return true;
  number /= powers[digits.places];
  return digits.marks == 1 && size > 1;
}

}  // namespace nnrun
