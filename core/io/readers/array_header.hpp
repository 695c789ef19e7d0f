#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/readers/input_file.hpp"

namespace nnrun {

using Extents = std::vector<std::size_t>;

/// It stops growing at 2^56, far above any limit.
std::size_t product_of(std::span<const std::size_t> extents);
/// "100 x 3"
std::string shape_text(const Extents& shape);

/// What a file says of an array's elements.
struct ArrayHeader {
  char kind = 'f';  ///< NumPy's letters: f, i, u or b
  std::size_t element_size = 0;
  bool big_endian = false;
  bool fortran_order = false;
  Extents shape;
  std::vector<std::ptrdiff_t> strides;  ///< In bytes. Only an array in memory has them

  std::size_t size_bytes() const { return product_of(shape) * element_size; }
};

/// A number of `size` bytes in a header.
std::size_t take_unsigned(InputFile& file, std::size_t size, bool big_endian);

bool is_array(std::string_view start);

/// Of a .npy or IDX file. Leaves `file` at the first element.
ArrayHeader read_array_header(InputFile& file);

}  // namespace nnrun
