#pragma once

#include <string>
#include <string_view>

#include "io/matlab/mat_value.hpp"

// The data elements of MAT-file versions 5 to 7, as MathWorks' "MAT-File Format" gives them. matio
// reads no objects.
namespace nnrun {

struct MatTag {
  static constexpr std::size_t size = 8;
  static constexpr std::uint32_t matrix = 14, compressed = 15;

  std::uint32_t type = 0, length = 0;
};

/// Of an element that is longer than four bytes.
MatTag read_mat_tag(std::string_view bytes, bool big_endian);

/// From an element with its tag. Of an `outline`, only its name, kind and shape are read, and the
/// bytes may end after those. `file` is for messages.
MatVariable read_mat_element(std::string_view bytes, bool big_endian, bool outline,
                             const std::string& file);

}  // namespace nnrun
