#pragma once

#include <span>
#include <vector>

#include "base/dims.hpp"

namespace nnrun {

/// The taps of a convolution or of pooling, and how they slide.
struct Window {
  Size2d kernel, stride, dilation;

  /// From the first tap to the last.
  Size2d span() const {
    return {(kernel.height - 1) * dilation.height + 1, (kernel.width - 1) * dilation.width + 1};
  }
  /// At how many places it fits into a grid; perhaps none.
  Size2d places_in(Size2d grid) const {
    const auto places = [](int64_t room, int64_t step) { return room < 0 ? 0 : room / step + 1; };
    return {places(grid.height - span().height, stride.height),
            places(grid.width - span().width, stride.width)};
  }
  bool operator==(const Window&) const = default;
};

/// Neighbouring elements of a vector.
struct Slice {
  int64_t first = 0, count = 0;

  bool operator==(const Slice&) const = default;
};

inline int64_t total_count(std::span<const Slice> slices) {
  int64_t total = 0;
  for (const Slice& slice : slices) total += slice.count;
  return total;
}

/// What an operator turns into what. The operators of its derivatives keep the same geometry.
struct Geometry {
  Dims from, to;
  Window window;
  Size2d corner{0, 0};        ///< The zeros before `from`, where it is padded
  std::vector<Slice> slices;  ///< What is taken of `from`, or where each input lies in `to`
};

}  // namespace nnrun
