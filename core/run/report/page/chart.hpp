#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "run/report/page/scale.hpp"

namespace nnrun::page {

/// All as markup.
struct Caption {
  struct Key {
    std::string style, text;
  };

  std::string title;
  std::string rows;  ///< Which rows the chart shows
  std::vector<Key> legend;
  std::string remark;
};

std::string figure_caption(const Caption& caption);

/// A plot in SVG. Its marks stretch to any size, while its text and its lines' widths don't.
/// A `style` is a list of classes in style.css.
class Chart {
 public:
  Chart(Scale x, Scale y) : x_(std::move(x)), y_(std::move(y)) {}

  /// It breaks at a NaN.
  void line(std::span<const Point> points, std::string_view style);
  void dots(std::span<const Point> points, std::string_view style);
  void upright_lines(std::span<const double> places, std::string_view style);
  struct Box {
    Interval x, y;
  };
  void boxes(std::span<const Box> boxes, std::string_view style);
  /// Of a square grid over `values` on both axes, x running fastest: the cells that are `is_set`.
  void cells(const std::vector<bool>& is_set, size_t side, Interval values, std::string_view style);

  /// `shape` is the class that sets its size.
  std::string finish(std::string_view shape, const Caption& caption) const;

 private:
  Point in_units(Point point) const;
  void add_path(std::string_view path, std::string_view style);

  Scale x_, y_;
  std::string marks_;
};

}  // namespace nnrun::page
