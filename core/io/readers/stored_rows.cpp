#include "io/readers/stored_rows.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace nnrun {
namespace {

constexpr std::size_t most_unreleased = 16 << 20;
constexpr std::size_t longest_hop = 64 << 10;

}  // namespace

StoredRows::StoredRows(const ArrayHeader& header, std::size_t steps, std::string elements)
    : widen_(widen_for(header)),
      element_size_(header.element_size),
      steps_(steps),
      width_(product_of(std::span(header.shape).subspan(1)) / steps),
      held_(std::move(elements)),
      bytes_(held_) {
  if (!header.fortran_order) return;
  std::vector strides{static_cast<std::ptrdiff_t>(element_size_)};
  for (const std::size_t extent : header.shape)
    strides.push_back(strides.back() * static_cast<std::ptrdiff_t>(extent));
  find_column_starts(header.shape, strides);
}

StoredRows::StoredRows(const ArrayHeader& header, std::size_t steps,
                       std::unique_ptr<MappedFile> file)
    : StoredRows(header, steps, std::string()) {
  file_ = std::move(file);
  bytes_ = file_->bytes();
  if (bytes_.size() < header.size_bytes()) throw InputError("a mapped file has become shorter");
  first_byte_ = bytes_.size() - header.size_bytes();
}

StoredRows::StoredRows(const ArrayHeader& header, std::size_t steps, const char* first)
    : StoredRows(header, steps, std::string()) {
  borrowed_ = first;
  find_column_starts(header.shape, header.strides);
}

void StoredRows::find_column_starts(const Extents& shape, std::span<const std::ptrdiff_t> strides) {
  row_stride_ = strides[0];
  column_starts_ = {0};
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    std::vector<std::ptrdiff_t> starts;
    for (std::ptrdiff_t start : column_starts_) {
      for (std::size_t i = 0; i < shape[axis]; ++i, start += strides[axis]) starts.push_back(start);
    }
    column_starts_ = std::move(starts);
  }
  const auto are_apart = [&](auto a, auto b) { return std::cmp_not_equal(b - a, element_size_); };
  has_dense_rows_ = std::ranges::adjacent_find(column_starts_, are_apart) == column_starts_.end();
}

StoredRows::Cursor::Cursor(const StoredRows& rows) : rows_(rows) {
  if (rows.file_) rows.file_->require_unchanged();
}

StoredRows::Cursor::~Cursor() { release(); }

void StoredRows::Cursor::read(std::size_t row, double* out) {
  if (!rows_.column_starts_.empty()) return read_strided(row, out);
  rows_.widen_(neighbours_of(row), {out, rows_.width_});
}

const char* StoredRows::Cursor::neighbours_of(std::size_t row) {
  const std::size_t size = rows_.width_ * rows_.element_size_;
  const std::size_t offset = rows_.first_byte_ + row * size;
  if (!rows_.file_) return &rows_.bytes_[offset];
  const bool follows = offset >= end_ && offset - end_ <= longest_hop;
  if (!follows || unreleased_ > most_unreleased) {
    release();
    begin_ = offset;
  }
  end_ = offset + size;
  if (follows) {
    unreleased_ = end_ - begin_;
    return &rows_.bytes_[offset];
  }
  copy_.resize(size);
  rows_.file_->copy(offset, copy_);
  return copy_.data();
}

/// A row of a Fortran array is spread over the whole file.
void StoredRows::Cursor::read_strided(std::size_t row, double* out) {
  const std::size_t width = rows_.width_, size = rows_.element_size_;
  const char* first = (rows_.borrowed_ ? rows_.borrowed_ : &rows_.bytes_[rows_.first_byte_]) +
                      static_cast<std::ptrdiff_t>(row / rows_.steps_) * rows_.row_stride_;
  const auto starts = std::span(rows_.column_starts_).subspan(row % rows_.steps_ * width, width);
  if (rows_.has_dense_rows_) {
    rows_.widen_(first + starts[0], {out, width});
  } else {
    for (const std::ptrdiff_t start : starts) rows_.widen_(first + start, {out++, 1});
  }
  end_ = rows_.bytes_.size();
  unreleased_ += width * size;
  if (unreleased_ > most_unreleased) release();
}

void StoredRows::Cursor::release() {
  if (std::exchange(unreleased_, 0) > 0 && rows_.file_) rows_.file_->release(begin_, end_);
}

}  // namespace nnrun
