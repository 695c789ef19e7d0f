#pragma once

#include <fmt/format.h>

#include <compare>
#include <cstdint>
#include <string>

namespace nnrun {

/// A size along each axis of an image. Taps and steps lie along the width.
struct Size2d {
  int64_t height = 1;
  int64_t width = 1;

  int64_t area() const { return height * width; }
  auto operator<=>(const Size2d&) const = default;
};

/// A value's shape: row-major, with the channels last. A plain vector has one position.
struct Dims {
  Size2d grid;
  int64_t channels = 1;

  int64_t positions() const { return grid.area(); }
  /// The elements from one row of the grid to the next.
  int64_t pitch() const { return grid.width * channels; }
  int64_t size() const { return positions() * channels; }
  int64_t offset_of(Size2d place) const { return place.height * pitch() + place.width * channels; }
  bool operator==(const Dims&) const = default;
};

/// "28x28x1"
inline std::string image_text(const Dims& image) {
  return fmt::format("{}x{}x{}", image.grid.height, image.grid.width, image.channels);
}

}  // namespace nnrun
