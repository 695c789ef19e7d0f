#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "data/files/reader.hpp"
#include "data/raw_columns.hpp"
#include "data/roles.hpp"
#include "data/steps.hpp"
#include "data/times.hpp"

namespace nnrun {

/// Adds one file's times and records to `Steps`. Dates such as 1/2/2024 are read both ways until a
/// row rules one out.
class StepReader {
 public:
  /// Either list of columns may be empty.
  StepReader(RowReader& reader, NamedColumns time, NamedColumns sequence, DateOrder order,
             Steps& steps);

  /// Takes the reader's current row. One that isn't `usable` may lack its time.
  void add_row(bool usable);
  /// Takes the first of `rows` whose sequence and day are known, as usable, and counts them.
  std::size_t add_rows(const PlainRows& rows);
  void finish();

 private:
  std::size_t record_in_file();
  void add_record(std::size_t record_in_file);
  void add_time(bool usable);
  /// A date and a time of day may have a column each.
  std::string_view joined_time(const auto& cell);
  bool add_recent_time(std::string_view text);
  void add_written_time(std::string_view text);
  void add_to_every_reading(double time);
  [[noreturn]] void refuse_time(std::string_view text) const;

  RowReader& reader_;
  NamedColumns time_, sequence_;
  Steps& steps_;
  std::size_t first_record_;
  Dictionary names_;
  bool time_is_number_;
  RecentTime recent_;
  double recent_time_ = 0, recent_month_first_ = 0;
  DateOrder order_;  ///< `automatic` while both are possible; `steps_` then has the day first
  /// The other reading of the latest rows, from the first one where it differs.
  std::vector<double> month_first_times_;
  std::string joined_, doubt_;
};

}  // namespace nnrun
