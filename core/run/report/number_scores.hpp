#pragma once

#include <cmath>
#include <string>

#include "run/report/class_scores.hpp"

namespace nnrun {

/// Sums over the errors of one numeric target, or of all.
struct ErrorSums {
  double count = 0, squares = 0, sizes = 0, errors = 0, measured = 0;

  void add(double predicted, double actual) {
    const double error = predicted - actual;
    ++count;
    squares += error * error;
    sizes += std::abs(error);
    errors += error;
    measured += actual;
  }
};

/// The scores of one numeric target.
class NumberScorer {
 public:
  /// `on_above` is NaN for a target without on/off scores.
  explicit NumberScorer(double on_above) : on_above_(on_above) {}

  void add(double predicted, double measured);

  const ErrorSums& sums() const { return sums_; }
  /// As scikit-learn has it: for a constant target, 1 without errors and else 0.
  double r2() const;
  bool has_on_and_off() const { return !std::isnan(on_above_); }
  const Hits& on() const { return on_; }
  bool is_never_negative() const { return measured_.low >= 0; }
  /// "is always 0", where the predictions all but ignore the rows and the target doesn't. Else
  /// empty.
  std::string deadness() const;

 private:
  /// The ends of some values, and how many lie at each.
  struct Ends {
    double low = HUGE_VAL, high = -HUGE_VAL, at_low = 0, at_high = 0;

    void add(double value);
    double at_one_end() const { return std::max(at_low, at_high); }
  };

  double on_above_;
  ErrorSums sums_;
  double mean_ = 0, deviations_ = 0;  ///< Of the measured values, by Welford's method
  Ends predicted_, measured_;
  Hits on_;
};

}  // namespace nnrun
