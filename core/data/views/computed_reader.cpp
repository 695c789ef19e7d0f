#include "data/views/computed_reader.hpp"

#include "base/error.hpp"
#include "data/clock.hpp"
#include "data/time_parts.hpp"

namespace nnrun {

ComputedReader::ComputedReader(const Frame& frame, bool has_clocks)
    : time_columns_(frame.time_columns), has_dates_(frame.has_dates), has_clocks_(has_clocks) {
  columns_ = frame.columns;
  origin_ = frame.origin;
  has_header_ = frame.has_header;
  for (const std::size_t column : time_columns_) {
    columns_[column].is_time = true;
    columns_[column].kind = has_dates_ ? CellKind::date : CellKind::number;
    columns_[column].is_time_of_day = column != time_columns_[0];
    columns_[column].doubt.reset();
  }
}

bool ComputedReader::numbers(std::span<const std::size_t> columns, double* out) {
  bool is_complete = true;
  for (const std::size_t column : columns) is_complete &= !std::isnan(*out++ = number_in(column));
  return is_complete;
}

std::string_view ComputedReader::text(std::size_t column) {
  const double value = value_in(column);
  if (std::isnan(value)) return "";
  if (is_date(column)) return time_text(value, column);
  if (const auto* words = words_of(column)) return (*words)[static_cast<std::size_t>(value)];
  return text_ = fmt::format("{}", value);
}

double ComputedReader::number_in(std::size_t column) {
  if (words_of(column) == nullptr && !is_date(column)) return value_in(column);
  const std::string_view cell = text(column);
  if (is_missing_number(cell)) return NAN;
  if (const auto value = parse_number(cell, '.'); value && std::isfinite(*value)) return *value;
  throw InputError("{}: {} in column {} is not a finite number", place(), in_quotes(cell),
                   in_quotes(columns_[column].name));
}

// A time in several columns has its date in the first, and its clock in the second.
std::string_view ComputedReader::time_text(double time, std::size_t column) {
  const std::vector<std::size_t>& parts = time_columns_;
  const double midnight = seconds_in_a_day * std::floor(time / seconds_in_a_day);
  if (midnight != std::exchange(midnight_, midnight)) date_ = date_text(midnight);
  if (column == parts[0] && (parts.size() > 1 || !has_clocks_)) return date_;
  if (parts.size() > 1 && column != parts[1]) return "";
  const std::string clock = clock_text(std::round((time - midnight) * 1e6) / 1e6);
  return text_ = parts.size() > 1 ? clock : date_ + ' ' + clock;
}

}  // namespace nnrun
