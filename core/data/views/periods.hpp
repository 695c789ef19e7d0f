#pragma once

#include <span>
#include <vector>

#include "data/raw_columns.hpp"
#include "data/view_settings.hpp"

// What resampling does to the rows of one period, be they of a file or of a stream.
namespace nnrun {

struct Period {
  double start = 0, end = 0;
};

Period period_of(double time, const Resampling& rule);

inline constexpr std::string_view short_sum_text =
    "left empty, since over a tenth of the period's readings lack";

/// Turns the rows of a period into one.
class PeriodTotals {
 public:
  /// `cells` outlive it.
  PeriodTotals(const RawColumns& cells, const Resampling& rule);

  void add(std::span<const double> row);
  /// Gives that row, starts anew, and returns the number of sums that are left empty. `step` is
  /// that of evenly spaced rows, or else 0.
  std::size_t finish(Period period, double step, std::vector<double>& row);

 private:
  const RawColumns* cells_;
  std::vector<Aggregate> aggregates_;
  std::vector<double> totals_, counts_;
};

}  // namespace nnrun
