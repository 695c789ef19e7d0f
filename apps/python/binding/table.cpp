#include "table.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

#include "listener.hpp"

namespace nnrun::python {
namespace {

nb::list texts_of(std::span<const char* const> texts) {
  nb::list list;
  for (const char* text : texts) list.append(str_of(text));
  return list;
}

/// Its elements are still to be written.
template <typename T>
nb::ndarray<nb::numpy, T> new_array(std::span<const size_t> shape) {
  T* elements = new T[std::reduce(shape.begin(), shape.end(), size_t{1}, std::multiplies())];
  const nb::capsule owner(elements, [](void* held) noexcept { delete[] static_cast<T*>(held); });
  return {elements, shape.size(), shape.data(), owner};
}

template <typename T>
nb::object copy_as(const nnrun_array& array) {
  auto copy = new_array<T>(std::span(array.shape).first(array.axes));
  std::copy_n(static_cast<const T*>(array.elements), copy.size(), copy.data());
  return copy.cast();
}

}  // namespace

nb::list list_of(std::span<const nnrun_heading> headings) {
  nb::list list;
  for (const auto& [name, role, labels, label_count] : headings)
    list.append(nb::make_tuple(str_of(name), role, texts_of({labels, label_count})));
  return list;
}

nb::object copy_of(const nnrun_array& array) {
  if (array.axes == 0) return nb::none();
  return array.type == NNRUN_FLOAT32 ? copy_as<float>(array) : copy_as<double>(array);
}

Numbers Table::select(unsigned roles) const {
  std::vector<size_t> columns;
  for (size_t column = 0; column < table_->width; ++column) {
    if ((roles >> table_->headings[column].role & 1) != 0) columns.push_back(column);
  }
  const size_t shape[] = {table_->rows, columns.size()};
  Numbers numbers = new_array<double>({shape, columns.size() == 1 ? 1U : 2U});
  double* out = numbers.data();
  for (size_t row = 0; row < table_->rows; ++row) {
    for (const size_t column : columns) *out++ = table_->values[row * table_->width + column];
  }
  return numbers;
}

nb::list Table::key_names() const {
  nb::list names;
  for (const nnrun_column& column : std::span(table_->keys, table_->key_count))
    names.append(str_of(column.name));
  return names;
}

nb::list Table::key(size_t index) const {
  if (index >= table_->key_count) throw nb::index_error();
  const nnrun_array& cells = table_->keys[index].cells;
  return texts_of({cells.words, cells.word_count});
}

}  // namespace nnrun::python
