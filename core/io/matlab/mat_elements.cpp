#include "io/matlab/mat_elements.hpp"

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/memory.hpp"

namespace nnrun {
namespace {

enum MatClass {
  cell_class = 1,
  struct_class,
  object_class,
  char_class,
  sparse_class,
  double_class,
  uint64_class = 15,
  opaque_class = 17
};

struct ElementType {
  std::uint32_t code;
  char kind;
  std::size_t size;
};
constexpr ElementType element_types[] = {
    {1, 'i', 1}, {2, 'u', 1},  {3, 'i', 2},  {4, 'u', 2},  {5, 'i', 4},  {6, 'u', 4}, {7, 'f', 4},
    {9, 'f', 8}, {12, 'i', 8}, {13, 'u', 8}, {16, 'u', 1}, {17, 'u', 2}, {18, 'u', 4}};

std::uint32_t word_at(std::string_view bytes, std::size_t index, bool big_endian) {
  std::uint32_t word = 0;
  for (std::size_t i = 0; i < 4; ++i)
    word = word << 8 | static_cast<unsigned char>(bytes[4 * index + (big_endian ? i : 3 - i)]);
  return word;
}

class ElementParser {
 public:
  ElementParser(bool big_endian, bool outline, const std::string& file)
      : big_endian_(big_endian), outline_(outline), file_(file) {}

  /// From the content of a matrix element.
  MatVariable matrix(std::string_view rest, int depth) {
    using Kind = MatValue::Kind;
    constexpr std::uint32_t complex_flag = 0x800;
    MatVariable found;
    MatValue& value = found.value;
    if (rest.empty()) return found;
    if (depth > deepest_mat_value)
      throw InputError("{}: its values are nested over {} deep", file_, deepest_mat_value);
    const std::string_view flags = take(rest).content;
    require(flags.size() >= 4);
    const std::uint32_t type = word(flags, 0) & 0xFF;
    value.is_complex = (word(flags, 0) & complex_flag) != 0;
    if (type != opaque_class) value.header.shape = take_shape(rest);
    found.name = name_from(take(rest).content);
    if (type == opaque_class) take(rest);  // The type system's name
    if (type == opaque_class || type == object_class)
      value.class_name = name_from(take(rest).content);
    value.kind = type == cell_class                             ? Kind::cells
                 : type == struct_class || type == object_class ? Kind::structs
                 : type == char_class                           ? Kind::chars
                 : type == sparse_class                         ? Kind::sparse
                 : type >= double_class && type <= uint64_class ? Kind::numbers
                 : type == opaque_class                         ? Kind::reference
                                                                : Kind::other;
    if (outline_) return found;
    if (value.kind == Kind::numbers || value.kind == Kind::chars) take_elements(rest, value);
    if (value.kind == Kind::cells) take_items(rest, value.count(), value, depth);
    if (value.kind == Kind::reference) take_items(rest, 1, value, depth);
    if (value.kind == Kind::structs) {
      take_field_names(rest, value);
      take_items(rest, product_of(Extents{value.count(), value.field_names.size()}), value, depth);
    }
    return found;
  }

  void require(bool holds) const {
    if (!holds) throw InputError("{}: the file is damaged", file_);
  }

 private:
  struct Element {
    std::uint32_t type;
    std::string_view content;
  };

  std::uint32_t word(std::string_view bytes, std::size_t index) const {
    return word_at(bytes, index, big_endian_);
  }

  /// Up to four bytes share their tag's eight. All elements are padded to eight.
  Element take(std::string_view& rest) const {
    require(rest.size() >= MatTag::size);
    const std::uint32_t first = word(rest, 0);
    const bool is_small = first > 0xFFFF;
    const std::size_t start = is_small ? 4 : 8, length = is_small ? first >> 16 : word(rest, 1);
    require(length <= (is_small ? 4 : rest.size() - start));
    const Element element{first & 0xFFFF, rest.substr(start, length)};
    rest.remove_prefix(std::min((start + length + 7) / 8 * 8, rest.size()));
    return element;
  }

  static std::string name_from(std::string_view bytes) {
    std::string name(bytes.substr(0, bytes.find('\0')));
    make_utf8(name);
    return name;
  }

  Extents take_shape(std::string_view& rest) const {
    constexpr std::size_t most_extents = 64;
    const std::string_view sizes = take(rest).content;
    Extents shape(sizes.size() / 4);
    require(shape.size() >= 2 && shape.size() <= most_extents);
    for (std::size_t i = 0; i < shape.size(); ++i) shape[i] = word(sizes, i);
    return shape;
  }

  void take_elements(std::string_view& rest, MatValue& value) const {
    const auto [code, content] = rest.empty() ? Element{1} : take(rest);
    const ElementType* type = std::ranges::find(element_types, code, &ElementType::code);
    require(type != std::end(element_types));
    value.header.kind = type->kind;
    value.header.element_size = type->size;
    value.header.big_endian = big_endian_;
    value.bytes = content;
    require(value.kind == MatValue::Kind::chars || content.size() == value.header.size_bytes());
  }

  void take_field_names(std::string_view& rest, MatValue& value) {
    const std::string_view size = take(rest).content, names = take(rest).content;
    require(size.size() == 4 && (names.empty() || word(size, 0) > 0));
    if (names.empty()) return;
    count_values(names.size() / word(size, 0));
    for (std::size_t start = 0; start < names.size(); start += word(size, 0))
      value.field_names.push_back(name_from(names.substr(start, word(size, 0))));
  }

  void take_items(std::string_view& rest, std::size_t count, MatValue& value, int depth) {
    require(count <= rest.size() / MatTag::size);
    count_values(count);
    require_memory(count * sizeof(MatValue));
    value.items.reserve(count);
    while (value.items.size() < count) {
      const Element item = take(rest);
      require(item.type == MatTag::matrix);
      value.items.push_back(matrix(item.content, depth + 1).value);
    }
  }

  void count_values(std::size_t more) {
    values_ += more;
    if (values_ > most_mat_values)
      throw InputError("{}: a variable has more than {} cells and fields", file_, most_mat_values);
  }

  bool big_endian_, outline_;
  const std::string& file_;
  std::size_t values_ = 0;
};

}  // namespace

MatTag read_mat_tag(std::string_view bytes, bool big_endian) {
  if (bytes.size() < MatTag::size) return {};
  return {word_at(bytes, 0, big_endian), word_at(bytes, 1, big_endian)};
}

MatVariable read_mat_element(std::string_view bytes, bool big_endian, bool outline,
                             const std::string& file) {
  ElementParser parser(big_endian, outline, file);
  const MatTag tag = read_mat_tag(bytes, big_endian);
  parser.require(tag.type == MatTag::matrix);
  return parser.matrix(bytes.substr(MatTag::size, tag.length), 0);
}

}  // namespace nnrun
