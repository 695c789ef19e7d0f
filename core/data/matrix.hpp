#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "job/job.hpp"

namespace nnrun {

inline std::size_t element_size(Precision precision) {
  return precision == Precision::f32 ? sizeof(float) : sizeof(double);
}

/// Row-major numbers in a job's precision.
class Matrix {
 public:
  Matrix() = default;
  /// The elements start undefined, so that they take no memory until they are written.
  Matrix(Precision precision, std::size_t rows, std::size_t columns)
      : precision_(precision), rows_(rows), columns_(columns), data_(new std::byte[size_bytes()]) {}

  Precision precision() const { return precision_; }
  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  bool empty() const { return size_bytes() == 0; }
  std::span<const std::byte> bytes() const { return {data_.get(), size_bytes()}; }

  double at(std::size_t row, std::size_t column) const {
    const std::size_t index = row * columns_ + column;
    return precision_ == Precision::f32 ? elements<float>()[index] : elements<double>()[index];
  }

  /// Rounds `values`, one for each column, to the matrix's precision.
  void set_row(std::size_t row, std::span<const double> values) {
    precision_ == Precision::f32 ? store<float>(row, values) : store<double>(row, values);
  }

 private:
  std::size_t size_bytes() const { return rows_ * columns_ * element_size(precision_); }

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
  std::unique_ptr<std::byte[]> data_;
};

}  // namespace nnrun
