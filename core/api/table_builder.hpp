#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/memory_table.hpp"

namespace nnrun::api {

inline constexpr std::int64_t no_time = INT64_MIN;

/// How a column of times is written.
enum class TimeForm { local, utc, time_of_day };

/// Makes a table's columns from typed values, so that they read as those of the CSV file that a
/// data frame would write.
class TableBuilder {
 public:
  using Cells = decltype(MemoryTable::Column::cells);

  /// The object lives as long as the table.
  template <typename T>
  T& hold(T object) {
    held_.push_back(std::make_shared<T>(std::move(object)));
    return *static_cast<T*>(held_.back().get());
  }

  Cells numbers(std::vector<double> values) {
    return std::span<const double>(hold(std::move(values)));
  }
  /// `at` gives a row's integer, or none. Those that no f64 holds, such as long identifiers, keep
  /// their digits.
  Cells integers(size_t count, const auto& at) {
    std::vector<double> values(count);
    for (size_t row = 0; row < count; ++row) {
      values[row] = at(row) ? static_cast<double>(*at(row)) : NAN;
      if (std::abs(values[row]) >= 0x1p53) return digits(count, at);
    }
    return numbers(std::move(values));
  }
  /// What they view outlives the table.
  Cells texts(std::vector<std::string_view> cells);
  /// Since 1970, or since midnight.
  Cells times(std::vector<std::int64_t> ticks, std::int64_t per_second, TimeForm form);

  void add(MemoryTable::Column column);
  MemoryTable finish(std::string name) &&;

 private:
  Cells digits(size_t count, const auto& at) {
    std::vector<std::string> cells(count);
    for (size_t row = 0; row < count; ++row) cells[row] = at(row) ? std::to_string(*at(row)) : "";
    return std::span<const std::string>(hold(std::move(cells)));
  }

  std::vector<MemoryTable::Column> columns_;
  std::vector<std::shared_ptr<void>> held_;
};

}  // namespace nnrun::api
