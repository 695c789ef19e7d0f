#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/raw_columns.hpp"
#include "data/times.hpp"

namespace nnrun {

/// The times of many rows, as they are written.
struct TimeColumn {
  /// Numbers as they are, else `WrittenTime::seconds`. NaN where a cell is missing or no time.
  std::vector<double> values;
  std::vector<OpenDate> dates;  ///< Up to the last row that has one
  bool is_number = false;
  std::size_t first_fault = SIZE_MAX;  ///< The first row whose cell is no time
  std::string fault;                   ///< That cell

  void add_number(double value);
  void add_text(std::string_view text);

 private:
  RecentTime recent_;
  WrittenTime recent_time_;
};

/// How the order of day, month and year is to be found.
struct DateReading {
  DateOrder order = DateOrder::automatic;
  /// Whether a cell that is no time is an error, and so is a column that reads both day first and
  /// month first. Otherwise that cell is missing, and the steadier reading wins.
  bool is_strict = true;
  double step = 0;  ///< Between rows, where it is known. It settles the order
  bool may_start_with_year = true;
};

/// Each row's time in seconds, or in the column's own units.
std::vector<double> read_times(TimeColumn column, const std::string& name, DateReading reading,
                               const RowPlaces& places, Diagnostics& diagnostics);

/// Turns numbers such as 20200131, 202001 or 2020013123 into a count of their last field: days,
/// months or hours. False, with nothing changed, unless every time is such a date.
bool unpack_compact_dates(std::span<double> times);

}  // namespace nnrun
