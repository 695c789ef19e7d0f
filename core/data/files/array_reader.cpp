#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "base/error.hpp"
#include "data/files/array_header.hpp"
#include "data/files/reader.hpp"

namespace nnrun {
namespace {

/// IEEE 754 binary16.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double special = fraction ? std::numeric_limits<double>::quiet_NaN() : HUGE_VAL;
    const double size = exponent == 31  ? special
                        : exponent == 0 ? fraction * 0x1p-24
                                        : (fraction + 1024) * 0x1p-25 * (1 << exponent);
    return bits >> 15 ? -size : size;
  }
};

using Widen = void (*)(const char* elements, std::span<double> out);

template <typename Element, bool Swap>
void widen(const char* elements, std::span<double> out) {
  for (double& value : out) {
    std::array<char, sizeof(Element)> bytes;
    std::memcpy(bytes.data(), elements, bytes.size());
    if (Swap) std::ranges::reverse(bytes);
    value = static_cast<double>(std::bit_cast<Element>(bytes));
    elements += bytes.size();
  }
}

/// For the one of `Elements` that has the header's size.
template <typename... Elements>
Widen widen_among(const ArrayHeader& header) {
  const bool swap = header.big_endian != (std::endian::native == std::endian::big);
  for (const auto& [size, function] : {std::pair<std::size_t, Widen>(
           sizeof(Elements), swap ? &widen<Elements, true> : &widen<Elements, false>)...}) {
    if (size == header.element_size) return function;
  }
  return nullptr;
}

Widen widen_for(const ArrayHeader& header) {
  if (header.kind == 'f') return widen_among<Half, float, double>(header);
  if (header.kind == 'i') return widen_among<int8_t, int16_t, int32_t, int64_t>(header);
  return widen_among<uint8_t, uint16_t, uint32_t, uint64_t>(header);
}

/// One file's rows as f64.
class Array {
 public:
  explicit Array(std::unique_ptr<InputFile> file)
      : file_(std::move(file)),
        header_(read_array_header(*file_)),
        widen_(widen_for(header_)),
        width_(header_.width()) {
    if (!widen_) {
      throw InputError("{}: there are no numbers of {} bytes", name(), header_.element_size);
    }
    if (header_.fortran_order) load_columns();
  }

  const std::string& name() const { return file_->name(); }
  std::size_t rows() const { return header_.rows(); }
  const std::vector<std::size_t>& shape() const { return header_.shape; }
  /// Of a row, or after `divide_into_steps` of a step.
  std::size_t width() const { return width_ / steps_; }
  bool is_real() const { return header_.kind == 'f'; }

  void divide_into_steps() { steps_ = header_.shape[1]; }

  /// Rows and steps come in order. Without steps of its own, a row is read at its first.
  void read(std::size_t row, std::size_t step, double* out) {
    if (step >= steps_) return;
    if (!header_.fortran_order) return widen_(&take(width()).front(), {out, width()});
    for (const std::size_t start : std::span(column_starts_).subspan(step * width(), width())) {
      widen_(&whole_[(start + row) * header_.element_size], {out++, 1});
    }
  }

  DataFile finish() {
    if (!file_->peek().empty()) {
      throw InputError("{}: there is more data than the header's {} rows", name(), rows());
    }
    return {.path = name(), .sha256 = file_->sha256()};
  }

 private:
  std::string_view take(std::size_t elements) {
    const std::string_view bytes = file_->take(elements * header_.element_size);
    if (bytes.size() < elements * header_.element_size) {
      throw InputError("{}: the file is cut short; its header promises {} rows of {}", name(),
                       rows(), width_);
    }
    return bytes;
  }

  /// A row of a Fortran array is spread over the whole file. Columns are numbered as in C order.
  void load_columns() {
    whole_ = take(rows() * width_);
    column_starts_ = {0};
    std::size_t stride = rows();
    for (const std::size_t extent : std::span(header_.shape).subspan(1)) {
      std::vector<std::size_t> starts;
      for (const std::size_t start : column_starts_) {
        for (std::size_t i = 0; i < extent; ++i) starts.push_back(start + i * stride);
      }
      column_starts_ = std::move(starts);
      stride *= extent;
    }
  }

  std::unique_ptr<InputFile> file_;
  ArrayHeader header_;
  Widen widen_;
  std::size_t width_, steps_ = 1;
  std::string_view whole_;
  std::vector<std::size_t> column_starts_;
};

class ArrayReader : public RowReader {
 public:
  ArrayReader(std::unique_ptr<InputFile> x, std::unique_ptr<InputFile> y, ArrayLayout layout,
              Readout readout) {
    origin_ = {.file = x->name(), .has_lines = false};
    add(std::move(x));
    if (y) add(std::move(y));
    if (layout == ArrayLayout::sequences) find_steps(readout);
    origin_.is_flattened = origin_.steps == 0 && arrays_[0].shape().size() == 3;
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
    if (std::ranges::none_of(arrays_, &Array::is_real)) return true;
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

  std::vector<DataFile> finish() override {
    std::vector<DataFile> files;
    files.reserve(arrays_.size());
    for (Array& array : arrays_) files.push_back(array.finish());
    return files;
  }

 private:
  void add(std::unique_ptr<InputFile> file) {
    const Array& array = arrays_.emplace_back(std::move(file));
    if (array.rows() != arrays_[0].rows()) {
      throw InputError("{}: it has {} rows, but {} has {}", array.name(), array.rows(),
                       arrays_[0].name(), arrays_[0].rows());
    }
  }

  void find_steps(Readout readout) {
    Array& x = arrays_[0];
    if (x.shape().size() < 3) {
      if (arrays_.size() == 1) return;  // A model is asked about one sequence.
      throw InputError("{}: layout = \"sequences\" needs sequences x steps x features, not {} axes",
                       x.name(), x.shape().size());
    }
    x.divide_into_steps();
    origin_.steps = x.shape()[1];
    if (arrays_.size() == 1) return;
    Array& y = arrays_[1];
    if (readout != Readout::step && y.shape().size() < 3) return;
    if (y.shape().size() == 1 || y.shape()[1] != origin_.steps) {
      throw InputError(
          "{}: it lacks the {} steps of {}; one target for each sequence has one or two axes, and "
          "needs model.readout = \"last\" or \"mean\"",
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

  void name_columns(const Array& array, char letter) {
    for (std::size_t i = 1; i <= array.width(); ++i) {
      columns_.push_back({.name = letter + std::to_string(i), .is_target = letter == 'y'});
    }
  }

  std::vector<Array> arrays_;
  std::vector<double> row_, sequence_;
  std::size_t length_ = 0;  ///< The steps of `sequence_` up to its last number
  std::string text_;
  std::size_t rows_read_ = 0;
};

}  // namespace

std::unique_ptr<RowReader> open_arrays(std::unique_ptr<InputFile> x, std::unique_ptr<InputFile> y,
                                       ArrayLayout layout, Readout readout) {
  return std::make_unique<ArrayReader>(std::move(x), std::move(y), layout, readout);
}

}  // namespace nnrun
