#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "data/settings.hpp"

namespace nnrun {

inline std::size_t element_size(Precision precision) {
  return precision == Precision::f32 ? sizeof(float) : sizeof(double);
}

/// Row-major numbers in a job's precision: held in memory, or made on demand from mapped files.
/// Copies share their numbers, and several threads may read at once.
class Matrix {
 public:
  /// Fills `out`, a held matrix with a row for each of `rows`.
  using RowMaker = std::function<void(std::span<const std::int32_t> rows, Matrix& out)>;

  Matrix() = default;
  /// The elements start undefined, so that they take no memory until they are written.
  Matrix(Precision precision, std::size_t rows, std::size_t columns)
      : precision_(precision), rows_(rows), columns_(columns), data_(new std::byte[size_bytes()]) {}
  Matrix(Precision precision, std::size_t rows, std::size_t columns, RowMaker make_rows)
      : precision_(precision), rows_(rows), columns_(columns), make_rows_(std::move(make_rows)) {}

  Precision precision() const { return precision_; }
  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  std::size_t row_size() const { return columns_ * element_size(precision_); }
  bool empty() const { return size_bytes() == 0; }
  bool is_held() const { return !make_rows_; }

  Matrix first_rows(std::size_t count) const {
    Matrix head = *this;
    head.rows_ = std::min(rows_, count);
    return head;
  }

  void gather_rows(std::span<const std::int32_t> rows, std::byte* out) const;

  void gather_rows(std::span<const std::int32_t> rows, Matrix& out) const {
    gather_rows(rows, out.data_.get());
  }
  /// A held matrix of those rows.
  Matrix some_rows(std::span<const std::int32_t> rows) const {
    Matrix some(precision_, rows.size(), columns_);
    gather_rows(rows, some);
    return some;
  }

  // Only for a matrix that is held:

  std::span<const std::byte> bytes() const;
  Matrix column(std::size_t index) const;

  double at(std::size_t row, std::size_t column) const {
    const std::size_t index = row * columns_ + column;
    return precision_ == Precision::f32 ? elements<float>()[index] : elements<double>()[index];
  }

  void copy_row(std::size_t row, const Matrix& from, std::size_t its_row) {
    std::copy_n(from.data_.get() + its_row * row_size(), row_size(),
                data_.get() + row * row_size());
  }
  /// The same for `count` columns from `first` on.
  void copy_cells(std::size_t row, const Matrix& from, std::size_t its_row, std::size_t first,
                  std::size_t count) {
    const std::size_t size = element_size(precision_);
    std::copy_n(from.data_.get() + its_row * row_size() + first * size, count * size,
                data_.get() + row * row_size() + first * size);
  }
  /// Rounds `values`, one for each column, to the matrix's precision.
  void set_row(std::size_t row, std::span<const double> values) {
    precision_ == Precision::f32 ? store<float>(row, values) : store<double>(row, values);
  }

 private:
  std::size_t size_bytes() const { return rows_ * row_size(); }

  template <typename Real>
  Real* elements() const {
    return reinterpret_cast<Real*>(data_.get());
  }

  template <typename Real>
  void store(std::size_t row, std::span<const double> values) {
    Real* out = elements<Real>() + row * columns_;
    for (const double value : values) *out++ = static_cast<Real>(value);
  }

  Precision precision_ = Precision::f32;
  std::size_t rows_ = 0, columns_ = 0;
  std::shared_ptr<std::byte[]> data_;
  RowMaker make_rows_;
};

}  // namespace nnrun
