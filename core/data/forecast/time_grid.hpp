#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/column_names.hpp"

namespace nnrun {

/// The times at which a series has its steps.
struct TimeGrid {
  /// Years have 52 `weeks_of_year`, and no 53rd.
  enum class Kind { rows, numbers, seconds, months, weeks_of_year, times_of_week, days_of_month };

  Kind kind = Kind::rows;
  double step = 1;  ///< In the kind's unit, which is seconds for the times of a week
  /// Ascending: the steps since Monday began that a week has, or a month's days, with 31 its last.
  std::vector<std::uint32_t> slots;

  /// Whether the times of a week can have this step, in seconds.
  static bool divides_a_week(double step);
  /// Whether its times are seconds since 1970.
  bool has_dates() const { return kind > Kind::numbers; }
  /// The usual time between two steps.
  double usual_length() const;
  /// Whole, and 0 for times that fall on one step.
  double steps_between(double earlier, double later) const;
  double after(double time, std::size_t steps) const;
  /// The times that follow a series' latest ones. Months keep the day that most of those have.
  std::vector<double> continuation(std::span<const double> latest, std::size_t steps) const;
  /// The days, weeks and years that are a whole number of steps, ascending.
  std::vector<std::size_t> seasons() const;
};

/// From `times` and the `lengths` between neighbours. None if they keep to no grid.
std::optional<TimeGrid> grid_of(std::vector<double> lengths, std::span<const double> times,
                                bool has_dates);

/// For weeks that are given by their number: some data never has a 53rd, and that is no hole.
TimeGrid with_weeks_of_year(TimeGrid grid, std::span<const double> times);

/// How a time column writes dates as numbers, if it does.
struct TimeNotation {
  std::size_t digits = 0;  ///< Of numbers such as 20200131
  double per_second = 1;   ///< Of Unix times
};

/// Turns times that are dates in any notation into seconds since 1970. Others stay.
std::optional<TimeNotation> convert_dates(std::span<double> times, bool is_number);

/// The cells of a row at `time`, written as the `known` cells of an earlier row are. Dates come out
/// as ISO 8601 has them. There is a notation for dates alone.
std::vector<std::string> time_cells(double time, std::span<const std::string> known,
                                    const std::optional<TimeNotation>& notation, YearPart part);

}  // namespace nnrun
