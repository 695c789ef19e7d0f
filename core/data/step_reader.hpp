#pragma once

#include <string>
#include <vector>

#include "data/raw_columns.hpp"
#include "data/steps.hpp"
#include "data/time_column.hpp"

namespace nnrun {

/// Adds one file's records to `Steps`, and its times to their columns.
class StepReader {
 public:
  /// Each of `times` is one column, the parts of a time, or none where this file lacks it.
  /// `names` numbers the values of the `sequence` column, if there is one, across files.
  StepReader(RowReader& reader, std::vector<NamedColumns> times, NamedColumns sequence,
             Dictionary& names, Steps& steps, std::vector<TimeColumn>& columns);

  /// Takes the reader's current row.
  void add_row();
  /// Takes the first of `rows` whose sequence is known and whose time is plain, and counts them.
  std::size_t add_rows(const PlainRows& rows);

 private:
  std::size_t record_in_file();
  void add_record(std::size_t record_in_file);
  bool is_number(const NamedColumns& time) const;
  double number_at(const NamedColumn& time);
  std::string_view joined(const NamedColumns& time, const auto& cell);

  RowReader& reader_;
  std::vector<NamedColumns> times_;
  NamedColumns sequence_;
  Dictionary &all_names_, names_;
  Steps& steps_;
  std::vector<TimeColumn>& columns_;
  std::size_t first_record_;
  std::string joined_;
};

}  // namespace nnrun
