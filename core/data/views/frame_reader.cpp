#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "data/clock.hpp"
#include "data/time_parts.hpp"
#include "data/views/frame.hpp"

namespace nnrun {
namespace {

class FrameReader : public RowReader {
 public:
  explicit FrameReader(Frame frame) : frame_(std::move(frame)), cells_(frame_.columns.size()) {
    columns_ = frame_.columns;
    origin_ = frame_.origin;
    has_header_ = frame_.has_header;
    for (std::size_t block = 0; block < frame_.blocks.size(); ++block) {
      const RawColumns& held = frame_.blocks[block].cells;
      cursors_.emplace_back(held.store());
      for (std::size_t i = 0; i < held.columns().size(); ++i) {
        const std::optional<std::size_t> position = frame_.blocks[block].positions[i];
        if (position && !held.has_overflowed(i)) cells_[*position] = {block, i};
      }
    }
    values_.resize(cursors_.size());
    for (const std::size_t column : frame_.time_columns) {
      columns_[column].is_time = true;
      columns_[column].kind = frame_.has_dates ? CellKind::date : CellKind::number;
      columns_[column].is_time_of_day = column != frame_.time_columns[0];
      columns_[column].doubt.reset();
    }
    has_clocks_ = std::ranges::any_of(
        frame_.times, [](double time) { return time != day * std::floor(time / day); });
  }

  bool next() override {
    if (++row_ >= frame_.rows()) return false;
    std::ranges::fill(values_, std::span<const double>());
    return true;
  }
  std::size_t line() const override { return frame_.places.line_of(frame_.sources[row_]); }
  std::size_t number() const override { return frame_.places.number_in_file(frame_.sources[row_]); }

  bool numbers(std::span<const std::size_t> columns, double* out) override {
    bool is_complete = true;
    for (const std::size_t column : columns) is_complete &= !std::isnan(*out++ = number_in(column));
    return is_complete;
  }

  std::string_view text(std::size_t column) override {
    const double value = value_in(column);
    if (std::isnan(value)) return "";
    if (is_date(column)) return time_text(value, column);
    if (!is_word(column)) return text_ = fmt::format("{}", value);
    const auto [block, index] = *cells_[column];
    return frame_.blocks[block].cells.words(index)[static_cast<std::size_t>(value)];
  }

  std::vector<DataFile> finish() override { return frame_.files; }

 private:
  static constexpr double day = seconds_in_a_day;

  bool is_date(std::size_t column) const { return columns_[column].is_time && frame_.has_dates; }
  bool is_word(std::size_t column) const {
    return cells_[column] &&
           frame_.blocks[cells_[column]->first].cells.columns()[cells_[column]->second].is_text;
  }

  double value_in(std::size_t column) {
    if (columns_[column].is_time) return frame_.is_timed[row_] ? frame_.times[row_] : NAN;
    if (!cells_[column]) return NAN;
    const auto [block, index] = *cells_[column];
    const std::uint32_t row = frame_.blocks[block].rows[row_];
    if (row == Frame::no_row) return NAN;
    if (values_[block].empty()) values_[block] = cursors_[block].read(row);
    return values_[block][index];
  }

  double number_in(std::size_t column) {
    if (!is_word(column) && !is_date(column)) return value_in(column);
    const std::string_view cell = text(column);
    if (is_missing_number(cell)) return NAN;
    if (const auto value = parse_number(cell, '.'); value && std::isfinite(*value)) return *value;
    throw InputError("{}: {} in column {} is not a finite number", place(), in_quotes(cell),
                     in_quotes(columns_[column].name));
  }

  /// A time in several columns has its date in the first, and its clock in the second.
  std::string_view time_text(double time, std::size_t column) {
    const std::vector<std::size_t>& parts = frame_.time_columns;
    const double midnight = day * std::floor(time / day);
    if (midnight != std::exchange(midnight_, midnight)) date_ = date_text(midnight);
    if (column == parts[0] && (parts.size() > 1 || !has_clocks_)) return date_;
    if (parts.size() > 1 && column != parts[1]) return "";
    const std::string clock = clock_text(std::round((time - midnight) * 1e6) / 1e6);
    return text_ = parts.size() > 1 ? clock : date_ + ' ' + clock;
  }

  Frame frame_;
  /// For each column, its block and its index there.
  std::vector<std::optional<std::pair<std::size_t, std::size_t>>> cells_;
  std::vector<RowStore::Cursor> cursors_;
  std::vector<std::span<const double>> values_;  ///< Of each block, once they have been asked for
  std::size_t row_ = SIZE_MAX;
  bool has_clocks_;
  double midnight_ = NAN;
  std::string date_, text_;
};

}  // namespace

std::unique_ptr<RowReader> open_frame(Frame frame) {
  return std::make_unique<FrameReader>(std::move(frame));
}

}  // namespace nnrun
