#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "run/report/daily_totals.hpp"
#include "run/report/metrics.hpp"
#include "run/report/points.hpp"

namespace nnrun {

struct Traces {
  std::vector<Point> actual, predicted;
};

/// What the x of a plot over time is.
enum class TimeAxis { steps, numbers, dates };

/// The errors' correlation with an input's earlier values, from lag 0.
struct CrossCorrelation {
  std::string input;
  std::vector<double> values;
  double by_chance = 0;  ///< The 95% bound where the two are independent
};

/// A target over time, with a split's sequences end to end, each from its first measured value.
struct Response {
  size_t steps = 0, sequences = 0;
  /// The rows' own times wherever they have any, and those only rise.
  TimeAxis axis = TimeAxis::steps, close_up_axis = TimeAxis::steps;
  std::string time_name;
  Interval extent;             ///< Along the axis
  std::vector<double> starts;  ///< Of the sequences after the first, if they are few
  Traces whole;
  /// Only where `whole` is thinned: the errors likewise, and the steps around the largest, which
  /// count within their sequence.
  std::vector<Point> errors;
  Traces close_up;
  size_t close_up_sequence = 0;          ///< From 1
  std::vector<double> autocorrelation;   ///< Of the errors, from lag 1; none if they are all equal
  int64_t correlated = 0;                ///< How many errors that is of
  std::vector<CrossCorrelation> inputs;  ///< The few that stand out the most from chance
};

/// Bar i counts the errors nearest to `(first + i) * width`.
struct Histogram {
  double first = 0, width = 1;
  std::vector<int64_t> counts;
};

/// How one numeric target's predictions lie on one split. Its size doesn't grow with the rows.
struct Fit {
  static constexpr size_t grid = 96;

  std::string target, split;
  size_t horizon = 0;      ///< Of a forecast, after which the next one takes over
  int64_t count = 0;       ///< Of the scored rows that can be drawn
  int64_t undrawable = 0;  ///< Of the others
  Interval values;         ///< Actual and predicted
  /// Actual as x and predicted as y: each row if they are few, else their numbers in `grid` x
  /// `grid` cells over `values`, x running fastest.
  std::vector<Point> pairs;
  std::vector<int64_t> cells;
  double correlation = 0, mean_error = 0;
  Histogram errors;  ///< Predicted less actual
  std::optional<Response> response;
  DailyTotals daily;  ///< Where the rows have dates
};

/// `predictions` are the `predictions_of` all its rows.
Fit fit_of(const Scoring& scoring, std::span<const double> predictions, size_t target);

}  // namespace nnrun
