#pragma once

#include <memory>
#include <optional>

#include "data/forecast/windows.hpp"
#include "data/query.hpp"
#include "data/step_reader.hpp"

namespace nnrun {

/// The series that a stored forecast model is asked about.
struct ReadSeries {
  std::shared_ptr<const SeriesSet> set;
  std::size_t rows = 0;  ///< Of the tables
  /// The columns to keep, the time's, and the sequence's.
  std::vector<TextColumn> labels;
  std::optional<TimeNotation> notation;  ///< Where the times are dates
  RowPlaces places;
};

/// Reads tables for such a model. Columns are found by name, in any order.
class SeriesReader {
 public:
  /// `diagnostics` outlives it.
  SeriesReader(const Schema& windows, std::vector<std::string> keep, DateOrder date_order,
               Diagnostics& diagnostics);

  void add(RowReader& given, const Renames& renames);
  ReadSeries finish() &&;

 private:
  void settle_times();
  void blank_missing_codes();

  Schema files_;
  std::shared_ptr<const ForecastRule> rule_;
  QueryOptions options_;
  DateOrder date_order_;
  Diagnostics& diagnostics_;
  std::optional<Table> table_;
  Dictionary names_;
  ReadSeries read_;
};

/// A window for each row that has a measured target, and all that is known ahead of it.
QueryRows windows_of_rows(const Schema& schema, ReadSeries read, Precision precision);

}  // namespace nnrun
