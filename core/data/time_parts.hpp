#pragma once

#include <span>
#include <string>
#include <string_view>

#include "data/column_names.hpp"

// Times that come as numbers, written as `scan_time` reads them.
namespace nnrun {

/// "2024-03-05 14:30:00.25", or the date alone at midnight, for seconds since 1970. To the
/// microsecond. A time beyond the years 1 to 9999 is written as its number, and NaN as "".
std::string date_text(double seconds);

/// "14:30:00.25", to the nanosecond, for seconds from 0 to a day.
std::string clock_text(double seconds);

/// As ISO 8601 counts them: a week starts on Monday, and belongs to the year of its Thursday.
struct IsoWeek {
  int year, week;

  static IsoWeek of(double seconds);
  /// In seconds since 1970. A week beyond the year's last is one of the next.
  double monday() const;
};

/// The time of cells that hold a date, or a year and its `part`, after a month or a week with a day
/// of that; and then a time of day, or an hour, a minute and a second. The smaller parts may be
/// absent. "" if a cell is missing; the cells side by side if they are no time.
std::string time_from_parts(std::span<const std::string> cells, YearPart part);

}  // namespace nnrun
