#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "io/readers/file_array.hpp"
#include "io/readers/sources.hpp"

namespace nnrun {
namespace {

class ArrayReader : public RowReader {
 public:
  ArrayReader(std::vector<FileArray> arrays, ArrayLayout layout, bool one_prediction)
      : arrays_(std::move(arrays)) {
    origin_ = {.file = arrays_[0].name(), .has_lines = false};
    origin_.row_shape.assign(arrays_[0].shape().begin() + 1, arrays_[0].shape().end());
    if (layout == ArrayLayout::sequences) find_steps(one_prediction);
    for (FileArray& array : arrays_) array.start();
    name_columns(arrays_[0], 'x');
    if (arrays_.size() > 1) name_columns(arrays_[1], 'y');
    row_.resize(columns_.size());
  }

  bool next() override {
    const std::size_t steps = std::max<std::size_t>(origin_.steps, 1);
    if (rows_read_ / steps == arrays_[0].rows()) return false;
    const std::size_t row = rows_read_ / steps, step = rows_read_ % steps;
    const std::size_t width = arrays_[0].width();
    if (origin_.steps == 0) {
      arrays_[0].read(row, 0, row_.data());
    } else {
      if (step == 0) read_sequence(row);
      std::ranges::copy(std::span(sequence_).subspan(step * width, width), row_.begin());
    }
    if (arrays_.size() > 1) arrays_[1].read(row, step, row_.data() + width);
    ++rows_read_;
    return true;
  }

  std::size_t line() const override { return rows_read_; }

  bool is_padding() const override {
    return length_ > 0 && (rows_read_ - 1) % origin_.steps >= length_;
  }

  bool numbers(std::span<const std::size_t> columns, double* out) override {
    const double* row = row_.data();
    for (const std::size_t column : columns) *out++ = row[column];
    if (std::ranges::none_of(arrays_, &FileArray::is_real)) return true;
    bool complete = true;
    for (const std::size_t column : columns) {
      if (std::isinf(row[column])) {
        throw InputError("{}: {}: {} is infinite", arrays_[columns_[column].is_target].name(),
                         origin_.place_within(rows_read_), columns_[column].name);
      }
      complete &= !std::isnan(row[column]);
    }
    return complete;
  }

  std::string_view text(std::size_t column) override {
    double value = 0;
    text_ = numbers({&column, 1}, &value) ? fmt::format("{}", value + 0.0) : "";
    return text_;
  }

  std::shared_ptr<const BorrowedRows> mapped_rows() const override { return arrays_[0].mapped(); }

  std::vector<DataFile> finish() override {
    std::vector<DataFile> files;
    files.reserve(arrays_.size());
    for (FileArray& array : arrays_) files.push_back(array.finish());
    if (files.front().path == files.back().path) files.resize(1);
    return files;
  }

 private:
  void find_steps(bool one_prediction) {
    FileArray& x = arrays_[0];
    if (x.shape().size() < 3) {
      if (arrays_.size() == 1) return;  // A model is asked about one sequence.
      throw InputError("{}: layout = \"sequences\" needs sequences x steps x features, not {} axes",
                       x.name(), x.shape().size());
    }
    x.divide_into_steps();
    origin_.steps = x.shape()[1];
    if (arrays_.size() == 1) return;
    FileArray& y = arrays_[1];
    if (one_prediction && y.shape().size() < 3) return;
    if (y.shape().size() == 1 || y.shape()[1] != origin_.steps) {
      throw InputError(
          "{}: it lacks the {} steps of {}; one target for each sequence has one or two axes, and "
          "needs model.readout = \"last\" or \"mean\". With layout = \"rows\", the first axis is "
          "the steps of one sequence",
          y.name(), origin_.steps, x.name());
    }
    y.divide_into_steps();
  }

  /// All of its inputs at once, since only the end tells padding from a missing step.
  void read_sequence(std::size_t index) {
    const std::size_t width = arrays_[0].width();
    sequence_.resize(origin_.steps * width);
    length_ = 0;
    for (std::size_t step = 0; step < origin_.steps; ++step) {
      const std::span<double> inputs = std::span(sequence_).subspan(step * width, width);
      arrays_[0].read(index, step, inputs.data());
      if (!std::ranges::all_of(inputs, [](double value) { return std::isnan(value); }))
        length_ = step + 1;
    }
  }

  void name_columns(const FileArray& array, char letter) {
    for (std::size_t i = 1; i <= array.width(); ++i) {
      columns_.push_back({.name = letter + std::to_string(i), .is_target = letter == 'y'});
    }
  }

  std::vector<FileArray> arrays_;
  std::vector<double> row_, sequence_;
  std::size_t length_ = 0;  ///< The steps of `sequence_` up to its last number
  std::string text_;
  std::size_t rows_read_ = 0;
};

}  // namespace

std::unique_ptr<RowReader> open_arrays(std::vector<FileArray> arrays, ArrayLayout layout,
                                       bool one_prediction) {
  return std::make_unique<ArrayReader>(std::move(arrays), layout, one_prediction);
}

}  // namespace nnrun
