#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "run/report/metrics.hpp"
#include "run/report/points.hpp"

namespace nnrun {

/// How often a class is right, by the probability that it was given: the second of two classes, or
/// of more the likeliest.
struct Reliability {
  struct Bin {
    double rows = 0, probabilities = 0, hits = 0;
  };

  /// `outputs` are the probabilities of the rows from `first_row` on.
  void add(const Scoring& scoring, size_t first_row, std::span<const double> outputs);
  /// For each bin with rows, their mean probability as x and their share of hits as y.
  std::vector<Point> points() const;
  /// The rows' mean distance between those two.
  double expected_calibration_error() const;

  std::string target, split;
  std::string label;  ///< Empty for the likeliest
  bool has_class_weights = false;
  std::array<Bin, 10> bins;
};

}  // namespace nnrun
