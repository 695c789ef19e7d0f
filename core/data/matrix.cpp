#include "data/matrix.hpp"

#include <algorithm>
#include <stdexcept>

namespace nnrun {

void Matrix::gather_rows(std::span<const std::int32_t> rows, std::byte* out) const {
  if (is_held()) {
    for (std::size_t first = 0, end = 1; first < rows.size(); first = end++) {
      while (end < rows.size() && rows[end] == rows[end - 1] + 1) ++end;
      out = std::copy_n(data_.get() + rows[first] * row_size(), (end - first) * row_size(), out);
    }
    return;
  }
  Matrix borrowed;
  borrowed.precision_ = precision_;
  borrowed.rows_ = rows.size();
  borrowed.columns_ = columns_;
  borrowed.data_ = {std::shared_ptr<void>(), out};
  make_rows_(rows, borrowed);
}

std::span<const std::byte> Matrix::bytes() const {
  if (!is_held()) throw std::logic_error("the rows of a mapped file are not in memory");
  return {data_.get(), size_bytes()};
}

Matrix Matrix::column(std::size_t index) const {
  Matrix one(precision_, rows_, 1);
  for (std::size_t row = 0; row < rows_; ++row) {
    const double value = at(row, index);
    one.set_row(row, {&value, 1});
  }
  return one;
}

}  // namespace nnrun
