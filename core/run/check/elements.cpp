#include "run/check/elements.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "ir/catalog.hpp"

namespace nnrun::conformance {
namespace {

static_assert(std::endian::native == std::endian::little, "32-bit values are the low bytes");

float as_f32(uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }

/// Reals in order of size, with neighbours 1 apart and both zeros in one place.
uint64_t rank(Element element) {
  const uint64_t sign = NNRUN_BIT(element.type == Type::f64 ? 63 : 31);
  return (element.bits & sign) != 0 ? sign - (element.bits - sign) : sign + element.bits;
}

}  // namespace

Element Element::of(Type type, double value) {
  if (type == Type::f32) return {type, std::bit_cast<uint32_t>(static_cast<float>(value))};
  if (type == Type::f64) return {type, std::bit_cast<uint64_t>(value)};
  return {type, static_cast<uint32_t>(static_cast<int64_t>(value))};
}

double Element::value() const {
  if (type == Type::f32) return as_f32(bits);
  if (type == Type::f64) return std::bit_cast<double>(bits);
  return static_cast<int32_t>(bits);
}

bool Element::is_nan() const { return std::isnan(value()); }

bool Element::is_subnormal() const {
  return (type == Type::f32 ? std::fpclassify(as_f32(bits)) : std::fpclassify(value())) ==
         FP_SUBNORMAL;
}

std::string Element::text() const {
  if (type == Type::f32) return fmt::format("{} (0x{:08x})", as_f32(bits), bits);
  return fmt::format("{} (0x{:0{}x})", value(), bits, type == Type::f64 ? 16 : 8);
}

std::optional<uint64_t> ulp_distance(Element a, Element b) {
  if (a.type == Type::i32 || a.is_nan() || b.is_nan()) return std::nullopt;
  return std::max(rank(a), rank(b)) - std::min(rank(a), rank(b));
}

std::string distance_text(Element a, Element b) {
  if (a.type == Type::i32) return fmt::format("{} apart", std::abs(a.value() - b.value()));
  const std::optional<uint64_t> distance = ulp_distance(a, b);
  return distance ? fmt::format("{} ULP apart", *distance) : "NaN has no distance in ULP";
}

Elements::Elements(Type type, int64_t count, std::byte fill)
    : type_(type), bytes_(count * width(), fill) {}

Elements::Elements(Type type, const std::vector<double>& values)
    : Elements(type, std::ssize(values)) {
  for (int64_t index = 0; const double value : values) set(index++, Element::of(type, value));
}

Element Elements::operator[](int64_t index) const {
  Element element{type_};
  std::memcpy(&element.bits, &bytes_[index * width()], width());
  return element;
}

void Elements::set(int64_t index, Element element) {
  std::memcpy(&bytes_[index * width()], &element.bits, width());
}

std::string name_of(Type type) { return std::string(type_name(static_cast<uint32_t>(type))); }

}  // namespace nnrun::conformance
