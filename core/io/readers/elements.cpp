#include "io/readers/elements.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace nnrun {
namespace {

/// IEEE 754 binary16.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double special = fraction ? std::numeric_limits<double>::quiet_NaN() : HUGE_VAL;
    const double size = exponent == 31  ? special
                        : exponent == 0 ? fraction * 0x1p-24
                                        : (fraction + 1024) * 0x1p-25 * (1 << exponent);
    return bits >> 15 ? -size : size;
  }
};

template <typename Element, bool Swap>
void widen(const char* elements, std::span<double> out) {
  for (double& value : out) {
    std::array<char, sizeof(Element)> bytes;
    std::memcpy(bytes.data(), elements, bytes.size());
    if (Swap) std::ranges::reverse(bytes);
    value = static_cast<double>(std::bit_cast<Element>(bytes));
    elements += bytes.size();
  }
}

/// For the one of `Elements` that has the header's size.
template <typename... Elements>
Widen widen_among(const ArrayHeader& header) {
  const bool swap = header.big_endian != (std::endian::native == std::endian::big);
  for (const auto& [size, function] : {std::pair<std::size_t, Widen>(
           sizeof(Elements), swap ? &widen<Elements, true> : &widen<Elements, false>)...}) {
    if (size == header.element_size) return function;
  }
  return nullptr;
}

}  // namespace

Widen widen_for(const ArrayHeader& header) {
  if (header.kind == 'f') return widen_among<Half, float, double, long double>(header);
  if (header.kind == 'i') return widen_among<int8_t, int16_t, int32_t, int64_t>(header);
  return widen_among<uint8_t, uint16_t, uint32_t, uint64_t>(header);
}

}  // namespace nnrun
