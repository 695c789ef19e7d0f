#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/readers/array_header.hpp"

namespace nnrun {

/// Of one variable, counting each cell and field.
inline constexpr std::size_t most_mat_values = 1 << 22;
inline constexpr int deepest_mat_value = 32;

/// A variable of a .mat file, or one of its cells or fields.
struct MatValue {
  enum class Kind : std::uint8_t {
    numbers,
    chars,
    cells,
    structs,    ///< With a `class_name`, objects of the old style
    reference,  ///< To an object that the file keeps apart; see `MatFile::object`
    sparse,
    other,
  };

  Kind kind = Kind::other;
  bool is_complex = false;  ///< Only the real parts are kept
  /// The shape, and how `bytes` holds numbers or characters. Doubles may be stored as bytes.
  ArrayHeader header{.fortran_order = true};
  std::string bytes;
  std::string class_name;
  std::vector<std::string> field_names;
  std::vector<MatValue> items;  ///< The cells, or the fields of one struct after another

  const Extents& shape() const { return header.shape; }
  std::size_t count() const { return shape().empty() ? 0 : product_of(shape()); }
  bool is_real() const { return kind == Kind::numbers && !is_complex; }
  bool is_vector() const { return shape().size() == 2 && std::min(shape()[0], shape()[1]) == 1; }

  /// Column by column. Empty unless it holds numbers.
  std::vector<double> numbers() const;
  /// In UTF-8, the rows of a matrix of characters, or each cell's first row.
  std::vector<std::string> texts() const;
  /// The first of those, or "".
  std::string text() const;
  /// An empty value where there is no such cell.
  const MatValue& cell(std::size_t index) const;

  void serialize(auto& archive) {
    archive(kind, is_complex, header.kind, header.element_size, header.big_endian, header.shape,
            bytes, field_names, items);
  }
};

struct MatVariable {
  std::string name;
  MatValue value;

  void serialize(auto& archive) { archive(name, value); }
};

/// One struct or object. It points into its file's values.
struct MatObject {
  std::string class_name;
  std::vector<std::pair<std::string_view, const MatValue*>> fields;

  /// An empty value where there is no such field.
  const MatValue& operator[](std::string_view name) const;
};

/// UTF-8 for `units` of UTF-16. It ends before the first that are no character.
std::string from_utf16(std::span<const double> units);

}  // namespace nnrun
