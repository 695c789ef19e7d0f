#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "data/files/input_file.hpp"

namespace nnrun {

/// What a .npy or IDX file says of the elements that follow.
struct ArrayHeader {
  char kind = 'f';  ///< NumPy's letters: f, i, u or b
  std::size_t element_size = 0;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::size_t> shape;

  std::size_t rows() const { return shape[0]; }
  /// Further axes are flattened.
  std::size_t width() const;
};

bool is_array(std::string_view start);

/// Leaves `file` at the first element. The shape has an axis, and its product doesn't overflow.
ArrayHeader read_array_header(InputFile& file);

}  // namespace nnrun
