#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "run/report/points.hpp"

namespace nnrun {

/// A target's measured and predicted values, summed over each day's scored rows.
struct DailyTotals {
  struct Day {
    int64_t number = 0;  ///< Since 1970
    int64_t rows = 0;
    double actual = 0, predicted = 0;
  };

  std::vector<Day> days;  ///< Ascending
  /// Where rows follow each other evenly and within a day: the seconds between them. Each value is
  /// then multiplied by the hours that it lasts, so that watts give watt-hours. Else 0.
  double step = 0;
};

inline constexpr size_t steps_to_judge = 100'000;

/// A `DailyTotals::step`, from the first `steps_to_judge` dates. A logger's clock wavers, so it is
/// the mean of the steps that are no gaps.
double even_step(std::span<const double> dates);
int64_t day_of(double date);

/// `dates` count seconds since 1970, and `pair_of` a row is its actual and its predicted value.
DailyTotals daily_totals(std::span<const double> dates,
                         const std::function<std::optional<Point>(size_t row)>& pair_of);

}  // namespace nnrun
