#pragma once

#include <span>
#include <string>
#include <string_view>

// Times that come as numbers, written as `scan_time` reads them.
namespace nnrun {

/// "2024-03-05 14:30:00.25", or the date alone at midnight, for seconds since 1970. To the
/// microsecond. A time beyond the years 1 to 9999 is written as its number, and NaN as "".
std::string date_text(double seconds);

/// "14:30:00.25", to the nanosecond, for seconds from 0 to a day.
std::string clock_text(double seconds);

/// The time of cells that hold a date, or a year, a month and a day, or with `counts_days` a year
/// and a day in it; and then a time of day, or an hour, a minute and a second. The smaller parts
/// may be absent. "" if a cell is missing; the cells side by side if they are no time.
std::string time_from_parts(std::span<const std::string> cells, bool counts_days);

}  // namespace nnrun
