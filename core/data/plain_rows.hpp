#pragma once

#include <cstddef>
#include <string_view>

namespace nnrun {

/// Rows of a table that lie on consecutive lines and need no remark, as they are written. Taking
/// them together is a short cut: what isn't found at once in them is left to the reading of one
/// row.
struct PlainRows {
  std::size_t first_line = 0, count = 0, width = 0;
  const std::string_view* cells = nullptr;
  const double* numbers = nullptr;  ///< Not finite for a cell that is no plain number

  std::string_view cell(std::size_t row, std::size_t column) const {
    return cells[row * width + column];
  }
  double number(std::size_t row, std::size_t column) const { return numbers[row * width + column]; }
};

}  // namespace nnrun
