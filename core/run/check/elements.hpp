#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/program.hpp"

namespace nnrun::conformance {

/// One value of any type, held as its bits.
struct Element {
  Type type = Type::f32;
  uint64_t bits = 0;

  /// `value` rounded to a real type, or truncated and wrapped to i32.
  static Element of(Type type, double value);
  double value() const;
  bool is_nan() const;
  bool is_subnormal() const;
  /// Equal bits, or both NaN.
  bool same_as(Element other) const { return bits == other.bits || (is_nan() && other.is_nan()); }
  /// Such as "0.5 (0x3f000000)".
  std::string text() const;
};

/// None for integers and NaN.
std::optional<uint64_t> ulp_distance(Element a, Element b);
/// Such as "3 ULP apart".
std::string distance_text(Element a, Element b);

/// The contents of a buffer.
class Elements {
 public:
  Elements() = default;
  /// With `fill` in every byte.
  Elements(Type type, int64_t count, std::byte fill = {});
  Elements(Type type, const std::vector<double>& values);

  Type type() const { return type_; }
  int64_t count() const { return static_cast<int64_t>(bytes_.size() / width()); }
  Element operator[](int64_t index) const;
  void set(int64_t index, Element element);
  std::vector<std::byte>& bytes() { return bytes_; }
  const std::vector<std::byte>& bytes() const { return bytes_; }

 private:
  size_t width() const { return nnrun_type_size(static_cast<uint32_t>(type_)); }

  Type type_ = Type::f32;
  std::vector<std::byte> bytes_;
};

std::string name_of(Type type);

}  // namespace nnrun::conformance
