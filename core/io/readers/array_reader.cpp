#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "io/readers/file_array.hpp"
#include "io/readers/sources.hpp"

namespace nnrun {
namespace {

class ArrayReader : public RowReader {
 public:
  ArrayReader(std::vector<FileArray> arrays, ArrayLayout layout, bool one_prediction,
              bool may_be_classes)
      : arrays_(std::move(arrays)), lengths_(arrays_[0].lengths()) {
    origin_ = {.file = arrays_[0].name(), .has_lines = false};
    origin_.row_shape.assign(arrays_[0].shape().begin() + 1, arrays_[0].shape().end());
    if (!arrays_[0].labels().empty())
      throw InputError("{}: the inputs are texts or times, not numbers", origin_.file);
    if (!lengths_.empty()) take_lengths(one_prediction);
    if (layout == ArrayLayout::sequences && !arrays_[0].is_oriented()) find_steps(one_prediction);
    for (FileArray& array : arrays_) array.start();
    name_columns(arrays_[0].width(), 'x');
    if (arrays_.size() > 1) take_targets(may_be_classes);
    row_.resize(columns_.size());
  }

  bool next() override {
    if (++step_ >= steps_) {
      if (samples_read_ == (lengths_.empty() ? arrays_[0].rows() : lengths_.size())) return false;
      first_step_ += steps_;
      steps_ = lengths_.empty() ? std::max<std::size_t>(origin_.steps, 1) : lengths_[samples_read_];
      step_ = 0;
      ++samples_read_;
    }
    const std::size_t width = arrays_[0].width();
    if (origin_.steps == 0) {
      arrays_[0].read(samples_read_ - 1, 0, row_.data());
    } else {
      if (step_ == 0) read_sequence();
      std::ranges::copy(std::span(sequence_).subspan(step_ * width, width), row_.begin());
    }
    if (arrays_.size() > 1) read_targets(std::span(row_).subspan(width));
    return true;
  }

  /// Shorter sequences leave gaps in the numbers.
  std::size_t line() const override {
    return (samples_read_ - 1) * std::max<std::size_t>(origin_.steps, 1) + step_ + 1;
  }

  bool is_padding() const override { return length_ > 0 && step_ >= length_; }

  bool numbers(std::span<const std::size_t> columns, double* out) override {
    const double* row = row_.data();
    for (const std::size_t column : columns) *out++ = row[column];
    if (std::ranges::none_of(arrays_, &FileArray::is_real)) return true;
    bool complete = true;
    for (const std::size_t column : columns) {
      if (std::isinf(row[column])) {
        throw InputError("{}: {}: {} is infinite", arrays_[columns_[column].is_target].name(),
                         origin_.place_within(line()), columns_[column].name);
      }
      complete &= !std::isnan(row[column]);
    }
    return complete;
  }

  std::string_view text(std::size_t column) override {
    const std::vector<std::string>& labels = arrays_.back().labels();
    if (!labels.empty() && columns_[column].is_target)
      return labels[static_cast<std::size_t>(row_[column])];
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

  void take_lengths(bool one_prediction) {
    origin_.steps = std::ranges::max(lengths_);
    if (one_prediction || arrays_.back().rows() == arrays_[0].rows()) return;
    throw InputError(
        "{}: one target for each sequence of {} needs model.readout = \"last\" or \"mean\". With "
        "layout = \"rows\", cells of one size are the steps of one sequence",
        arrays_[1].name(), origin_.file);
  }

  /// A matrix with a single 1 for each sample gives that one's place, from 1.
  void take_targets(bool may_be_classes) {
    FileArray& y = arrays_[1];
    std::size_t width = y.width();
    if (may_be_classes && width > 1) targets_ = y.read_all();
    std::vector<double> classes;
    for (std::size_t first = 0; first < targets_.size(); first += width) {
      const auto sample = std::span(targets_).subspan(first, width);
      const auto one = std::ranges::find(sample, 1);
      if (one != sample.end() && std::ranges::count(sample, 0) + 1 == std::ssize(sample)) {
        classes.push_back(static_cast<double>(one - sample.begin() + 1));
      } else if (std::ranges::all_of(sample, [](double it) { return std::isnan(it); })) {
        classes.push_back(NAN);
      }
    }
    const bool is_one_hot = !classes.empty() && classes.size() * width == targets_.size();
    if (is_one_hot) {
      targets_ = std::move(classes);
      width = 1;
    }
    name_columns(width, 'y');
    if (is_one_hot || !y.labels().empty()) columns_.back().kind = CellKind::text;
  }

  /// The row and the step that `array` has for a step of the current sample.
  std::pair<std::size_t, std::size_t> place_in(const FileArray& array, std::size_t step) const {
    if (!lengths_.empty() && array.rows() == arrays_[0].rows()) return {first_step_ + step, 0};
    return {samples_read_ - 1, step};
  }

  void read_targets(std::span<double> out) {
    FileArray& y = arrays_[1];
    const auto [row, step] = place_in(y, step_);
    if (targets_.empty()) return y.read(row, step, out.data());
    if (step >= y.steps()) return;
    std::ranges::copy(
        std::span(targets_).subspan((row * y.steps() + step) * out.size(), out.size()),
        out.begin());
  }

  /// All of its inputs at once, since only the end tells padding from a missing step.
  void read_sequence() {
    const std::size_t width = arrays_[0].width();
    sequence_.resize(steps_ * width);
    length_ = 0;
    for (std::size_t step = 0; step < steps_; ++step) {
      const std::span<double> inputs = std::span(sequence_).subspan(step * width, width);
      const auto [row, own_step] = place_in(arrays_[0], step);
      arrays_[0].read(row, own_step, inputs.data());
      if (!std::ranges::all_of(inputs, [](double value) { return std::isnan(value); }))
        length_ = step + 1;
    }
  }

  void name_columns(std::size_t count, char letter) {
    for (std::size_t i = 1; i <= count; ++i) {
      columns_.push_back({.name = letter + std::to_string(i), .is_target = letter == 'y'});
    }
  }

  std::vector<FileArray> arrays_;
  const std::vector<std::size_t>& lengths_;  ///< Of sequences that came as cells
  std::vector<double> row_, sequence_;
  std::vector<double> targets_;  ///< All, where they had to be looked through
  std::size_t length_ = 0;       ///< The steps of `sequence_` up to its last number
  std::string text_;
  /// Of the current sample, which is a row or a sequence.
  std::size_t samples_read_ = 0, first_step_ = 0, steps_ = 0, step_ = 0;
};

}  // namespace

std::unique_ptr<RowReader> open_arrays(std::vector<FileArray> arrays, ArrayLayout layout,
                                       bool one_prediction, bool may_be_classes) {
  return std::make_unique<ArrayReader>(std::move(arrays), layout, one_prediction, may_be_classes);
}

}  // namespace nnrun
