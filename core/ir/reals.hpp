#pragma once

#include <cmath>
#include <cstddef>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include "ir/program.hpp"

// The host holds reals of either precision as doubles, which lose nothing of an f32.
namespace nnrun {

inline size_t size_of(Type type) { return nnrun_type_size(static_cast<uint32_t>(type)); }

/// Rounds `values` to `type` and makes their NaNs canonical. `out` has room for all.
inline void encode_reals(Type type, std::span<const double> values, std::byte* out) {
  const auto put = [&](auto real) {
    if (std::isnan(real)) real = std::numeric_limits<decltype(real)>::quiet_NaN();
    std::memcpy(out, &real, sizeof(real));
    out += sizeof(real);
  };
  for (const double value : values) type == Type::f32 ? put(static_cast<float>(value)) : put(value);
}

inline std::vector<double> decode_reals(Type type, std::span<const std::byte> bytes) {
  std::vector<double> values(bytes.size() / size_of(type));
  const auto get = [in = bytes.data()](auto real, size_t index) -> double {
    std::memcpy(&real, in + index * sizeof(real), sizeof(real));
    return real;
  };
  for (size_t index = 0; index < values.size(); ++index) {
    values[index] = type == Type::f32 ? get(float{}, index) : get(double{}, index);
  }
  return values;
}

}  // namespace nnrun
