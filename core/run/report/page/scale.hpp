#pragma once

#include <string>
#include <vector>

#include "run/report/points.hpp"

namespace nnrun::page {

/// One axis of a chart.
class Scale {
 public:
  /// Dates are seconds since 1970.
  enum class Kind { linear, whole_numbers, logarithmic, dates };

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
  std::vector<Tick> date_ticks(int most) const;

  std::string title_;
  Kind kind_;
  Interval positions_;
};

/// "2013-07-01"
std::string day_text(double seconds);

}  // namespace nnrun::page
