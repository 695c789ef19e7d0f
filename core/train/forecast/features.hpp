#pragma once

#include <span>
#include <vector>

#include "data/forecast/rule.hpp"

namespace nnrun {

/// A few linear functions of a window for each step ahead, which hold what exponential smoothing
/// and seasonal averages would take from it. A fit needs far fewer rows with them than with the
/// window's own cells.
class WindowFeatures {
 public:
  /// For one of the rule's targets. The rule outlives it.
  WindowFeatures(const ForecastRule& rule, size_t target);

  size_t size() const { return prior_.size(); }
  /// The weights of a sound forecast where no rows say otherwise.
  const std::vector<double>& prior() const { return prior_; }
  /// How firmly a fit holds each weight there. The few that matter most get less than 1.
  const std::vector<double>& stiffness() const { return stiffness_; }
  /// Horizon x `size()`, of a row as it is stored. They last until the next call.
  std::span<const double> of(std::span<const double> window);

 private:
  void add(double prior, const auto& at_step);
  /// Of the latest features.
  void loosen(size_t count);
  void add_constant(double prior, double value);
  void add_smoothed(std::span<const double> past, double trust);
  void take_out_season(std::vector<double>& rest, double slope, size_t season, double trust);
  void add_calendar(CalendarPart part, std::span<const double> ones);
  void add_column(const WindowColumn& column, std::span<const double> cells);

  const ForecastRule& rule_;
  size_t target_;
  std::vector<double> prior_, stiffness_;
  std::vector<double> by_feature_, by_step_;
  size_t smoothed_inputs_ = 0;
};

}  // namespace nnrun
