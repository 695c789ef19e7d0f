#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "data/files/reader.hpp"
#include "data/raw_columns.hpp"
#include "data/roles.hpp"
#include "data/steps.hpp"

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
  struct Reading {
    DateOrder order;
    std::vector<double> times;
  };

  std::size_t record_in_file();
  void add_time(bool usable);
  void add_to_every_reading(double time);
  [[noreturn]] void refuse_time(std::string_view text) const;

  RowReader& reader_;
  NamedColumns time_, sequence_;
  Steps& steps_;
  std::size_t first_record_;
  Dictionary names_;
  std::vector<Reading> readings_;
  std::string joined_, doubt_;
};

}  // namespace nnrun
