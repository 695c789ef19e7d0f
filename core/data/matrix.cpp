#include "data/matrix.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace nnrun {

void Matrix::copy_rows(std::size_t first, std::size_t count, std::byte* out) const {
  if (is_held()) {
    std::copy_n(data_.get() + first * row_size(), count * row_size(), out);
    return;
  }
  std::vector<std::int32_t> rows(count);
  std::iota(rows.begin(), rows.end(), static_cast<std::int32_t>(first));
  gather_rows(rows, out);
}

void Matrix::gather_rows(std::span<const std::int32_t> rows, std::byte* out) const {
  if (is_held()) {
    for (const std::int32_t row : rows)
      out = std::copy_n(data_.get() + row * row_size(), row_size(), out);
    return;
  }
  Matrix borrowed;
  borrowed.precision_ = precision_;
  borrowed.rows_ = rows.size();
  borrowed.columns_ = columns_;
  borrowed.data_ = {std::shared_ptr<void>(), out};
  make_rows_(rows, borrowed);
}

void Matrix::for_each_piece(const PieceVisitor& visit) const {
  if (empty()) return;
  if (is_held()) return visit(bytes(), 0);
  constexpr std::size_t bytes_in_a_piece = 8 << 20;
  const std::size_t step = std::clamp<std::size_t>(bytes_in_a_piece / row_size(), 1, rows_);
  std::vector<std::byte> piece(step * row_size());
  for (std::size_t first = 0; first < rows_; first += step) {
    const std::size_t count = std::min(step, rows_ - first);
    copy_rows(first, count, piece.data());
    visit(std::span(piece).first(count * row_size()), first * row_size());
  }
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
