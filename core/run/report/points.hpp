#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

// What plots are made of.
namespace nnrun {

struct Point {
  double x = 0, y = 0;
};

/// Finite, and so are its differences from others.
inline bool is_drawable(double value) { return std::abs(value) < 1e300; }

struct Interval {
  double low = std::numeric_limits<double>::infinity(), high = -low;

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  bool is_empty() const { return !(low <= high); }
  double span() const { return high - low; }
  /// From 0 at `low` to 1 at `high`.
  double place(double value) const { return (value - low) / span(); }
  /// Itself, or one around it if it is too narrow to divide.
  Interval opened() const;
};

/// The least of 1, 2 or 5 times a power of ten that isn't below `size`.
double round_step(double size);

/// A series as the points (i + 1, `value_at(i)`): of each of at most `stretches` only the lowest
/// and the highest, so that no spike is lost. A stretch with nothing to draw gives a NaN.
std::vector<Point> thinned(size_t count, size_t stretches, const auto& value_at) {
  std::vector<Point> points;
  const size_t length = count <= 2 * stretches ? 1 : (count + stretches - 1) / stretches;
  for (size_t first = 0; first < count; first += length) {
    Point lowest{static_cast<double>(first + 1), std::nan("")}, highest = lowest;
    for (size_t index = first; index < std::min(first + length, count); ++index) {
      const Point point{static_cast<double>(index + 1), value_at(index)};
      if (!is_drawable(point.y)) continue;
      if (!(point.y >= lowest.y)) lowest = point;
      if (!(point.y < highest.y)) highest = point;
    }
    points.push_back(lowest.x < highest.x ? lowest : highest);
    if (lowest.x != highest.x) points.push_back(lowest.x < highest.x ? highest : lowest);
  }
  return points;
}

}  // namespace nnrun
