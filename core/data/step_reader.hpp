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
  void finish();

 private:
  std::size_t record_in_file();
  void add_time(bool usable);
  void add_other_time(bool usable);
  void add_written_time(std::string_view text);
  void add_to_every_reading(double time);
  [[noreturn]] void refuse_time(std::string_view text) const;

  RowReader& reader_;
  NamedColumns time_, sequence_;
  Steps& steps_;
  std::size_t first_record_;
  Dictionary names_;
  CommonTimes common_times_;
  DateOrder order_;  ///< `automatic` while both are possible; `steps_` then has the day first
  /// The other reading of the latest rows, from the first one where it differs.
  std::vector<double> month_first_times_;
  std::string joined_, doubt_;
};

}  // namespace nnrun
