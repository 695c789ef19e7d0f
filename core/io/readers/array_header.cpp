#include "io/readers/array_header.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "base/error.hpp"
#include "data/cells.hpp"

namespace nnrun {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::size_t longest_npy_header = 1 << 16;
constexpr std::size_t most_axes = 64;

struct IdxType {
  char code, kind;
  std::size_t size;
};
constexpr IdxType idx_types[] = {{0x08, 'u', 1}, {0x09, 'i', 1}, {0x0B, 'i', 2},
                                 {0x0C, 'i', 4}, {0x0D, 'f', 4}, {0x0E, 'f', 8}};

const IdxType* idx_type(std::string_view start) {
  if (start.size() < 4 || start[0] != 0 || start[1] != 0) return nullptr;
  const IdxType* type = std::ranges::find(idx_types, start[2], &IdxType::code);
  return type == std::end(idx_types) ? nullptr : type;
}

std::string_view take_header(InputFile& file, std::size_t size) {
  const std::string_view bytes = file.take(size);
  if (bytes.size() < size) throw InputError("{}: the file ends inside its header", file.name());
  return bytes;
}

ArrayHeader read_idx_header(InputFile& file) {
  const IdxType& type = *idx_type(file.peek());
  ArrayHeader header{.kind = type.kind, .element_size = type.size, .big_endian = true};
  header.shape.resize(static_cast<unsigned char>(take_header(file, 4)[3]));
  for (std::size_t& extent : header.shape) extent = take_unsigned(file, 4, true);
  return header;
}

/// What follows `'key':` in the Python dictionary that is a .npy header.
std::string_view npy_entry(std::string_view text, std::string_view key, const InputFile& file) {
  const std::size_t colon = text.find(':', text.find(key));
  if (colon == text.npos) throw InputError("{}: the .npy header has no {}", file.name(), key);
  return trimmed(text.substr(colon + 1));
}

std::string_view other_elements(std::string_view type) {
  if (type.starts_with('[')) return "records with named fields";
  switch (type.size() > 2 ? type[2] : 0) {
    case 'c': return "complex numbers";
    case 'O': return "Python objects";
    case 'S':
    case 'U': return "text";
    case 'M':
    case 'm': return "times";
    default: return "of an unknown type";
  }
}

ArrayHeader read_npy_header(InputFile& file) {
  const int version = static_cast<unsigned char>(take_header(file, npy_magic.size() + 2)[6]);
  const std::size_t length = take_unsigned(file, version == 1 ? 2 : 4, false);
  if (version < 1 || version > 3 || length > longest_npy_header) {
    throw InputError("{}: the .npy header is damaged, or of an unknown version", file.name());
  }
  const std::string_view text = take_header(file, length);
  const std::string_view order = npy_entry(text, "fortran_order", file);
  ArrayHeader header{.fortran_order = order.starts_with("True")};
  if (!header.fortran_order && !order.starts_with("False"))
    throw InputError("{}: the .npy header's fortran_order is damaged", file.name());

  std::string_view type = npy_entry(text, "descr", file);
  type = type.substr(0, type.find(','));
  if (type.size() >= 5 && type.size() <= 6 && std::string_view("fiub").find(type[2]) != type.npos) {
    header.big_endian = type[1] == '>';
    header.kind = type[2];
    std::from_chars(&type[3], &type.back(), header.element_size);
  }
  if (header.element_size == 0) {
    throw InputError("{}: the elements are {}; only integers, booleans and floats are read",
                     file.name(), other_elements(type));
  }

  std::string_view shape = npy_entry(text, "shape", file);
  shape = shape.substr(0, shape.find(')'));
  for (std::size_t at = 0; (at = shape.find_first_not_of("(, L", at)) != shape.npos;) {
    const auto [stop, error] =
        std::from_chars(&shape[at], shape.data() + shape.size(), header.shape.emplace_back());
    if (error != std::errc()) throw InputError("{}: the .npy shape is damaged", file.name());
    at = static_cast<std::size_t>(stop - shape.data());
  }
  return header;
}

}  // namespace

std::size_t take_unsigned(InputFile& file, std::size_t size, bool big_endian) {
  const std::string_view bytes = take_header(file, size);
  std::size_t value = 0;
  for (std::size_t i = 0; i < size; ++i) {
    value = value << 8 | static_cast<unsigned char>(bytes[big_endian ? i : size - 1 - i]);
  }
  return value;
}

std::size_t product_of(std::span<const std::size_t> extents) {
  constexpr std::size_t cap = std::size_t{1} << 56;
  std::size_t product = 1;
  for (const std::size_t extent : extents)
    product = extent > 0 && product > cap / extent ? cap : product * extent;
  return product;
}

std::string shape_text(const Extents& shape) {
  std::string text;
  for (const std::size_t extent : shape)
    text += (text.empty() ? "" : " x ") + std::to_string(extent);
  return text.empty() ? "one number" : text;
}

bool is_array(std::string_view start) { return start.starts_with(npy_magic) || idx_type(start); }

ArrayHeader read_array_header(InputFile& file) {
  if (!is_array(file.peek()))
    throw InputError("{}: this is no array; x and y are .npy, IDX, .npz or .mat", file.name());
  ArrayHeader header = idx_type(file.peek()) ? read_idx_header(file) : read_npy_header(file);
  if (header.shape.size() > most_axes)
    throw InputError("{}: the array has more than {} axes", file.name(), most_axes);
  return header;
}

}  // namespace nnrun
