#pragma once

#include <string>
#include <vector>

#include "run/report/points.hpp"

namespace nnrun::page {

/// One axis of a chart.
class Scale {
 public:
  enum class Kind { linear, whole_numbers, logarithmic };

  struct Tick {
    double place;
    std::string text;
  };

  /// It reaches beyond `values` at both ends by `margin`, a share of their span. A logarithmic one
  /// needs them positive and apart.
  Scale(std::string title, Interval values, Kind kind = Kind::linear, double margin = 0.04);

  const std::string& title() const { return title_; }
  /// From 0 to 1 within the scale, and never far outside it.
  double place(double value) const;
  /// About `most` at most, at round values.
  std::vector<Tick> ticks(int most) const;

 private:
  double position(double value) const;
  std::vector<Tick> logarithmic_ticks(int most) const;

  std::string title_;
  Kind kind_;
  Interval positions_;
};

}  // namespace nnrun::page
