#pragma once

#include <cmath>

#include "data/views/frame.hpp"

namespace nnrun {

/// Rows whose cells are values by now, and no longer a file's text. Its dates are written as
/// ISO 8601 has them, in UTC.
class ComputedReader : public RowReader {
 public:
  bool numbers(std::span<const std::size_t> columns, double* out) final;
  std::string_view text(std::size_t column) final;

 protected:
  /// It has the frame's columns. Without `has_clocks`, its dates are whole days.
  ComputedReader(const Frame& frame, bool has_clocks);

  /// A number, a time, or a place among `words_of` the column. NaN for a missing cell.
  virtual double value_in(std::size_t column) = 0;
  /// Null unless the column holds text.
  virtual const std::vector<std::string>* words_of(std::size_t column) const = 0;

 private:
  bool is_date(std::size_t column) const { return columns_[column].is_time && has_dates_; }
  double number_in(std::size_t column);
  std::string_view time_text(double time, std::size_t column);

  std::vector<std::size_t> time_columns_;
  bool has_dates_, has_clocks_;
  double midnight_ = NAN;
  std::string date_, text_;
};

}  // namespace nnrun
