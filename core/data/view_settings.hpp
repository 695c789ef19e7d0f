#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// Which of a source's rows a job takes, and at what rate.

namespace nnrun {

/// Rows of data, from 1, with both ends.
struct RowRange {
  std::size_t first = 1, last = SIZE_MAX;

  bool is_all() const { return first == 1 && last == SIZE_MAX; }
};

/// What `from` or `to` names: a date stands for its whole day, and a month for all its days.
struct TimeSpan {
  std::string text;  ///< As TOML
  double start = 0, end = 0;
  bool is_date = false;  ///< Then in seconds since 1970, and else in the time column's units
};

struct RowSelection {
  RowRange rows;
  std::optional<TimeSpan> from, to;

  bool is_by_time() const { return from || to; }
  bool is_all() const { return rows.is_all() && !is_by_time(); }
};

enum class Aggregate { mean, sum, min, max, first, last };
inline const std::vector<std::string> aggregate_names{"mean", "sum", "min", "max", "first", "last"};

/// One row for each period of time. It is part of the stored model.
struct Resampling {
  enum class Unit { of_the_column, seconds, months };
  static inline const std::vector<std::string> unit_names{"column", "seconds", "months"};
  static constexpr double most_months = 12'000;

  double every = 0;  ///< 0 for no resampling
  Unit unit = Unit::of_the_column;
  /// By column. Other numbers give their mean, and text its last value.
  std::map<std::string, Aggregate> aggregates;
  /// What new data needs to be resampled alike: `data.group` keeps series apart, and the columns of
  /// `data.ignore` don't.
  std::string group;
  std::vector<std::string> ignored;

  explicit operator bool() const { return every > 0; }
  bool operator==(const Resampling&) const = default;
};

}  // namespace nnrun
