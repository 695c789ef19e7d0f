#include "api/data.hpp"

#include <cstring>

#include "api/arrow.hpp"
#include "api/call.hpp"
#include "api/table_builder.hpp"
#include "base/encoding.hpp"
#include "base/facts.hpp"
#include "base/float_environment.hpp"
#include "data/limits.hpp"
#include "io/readers/elements.hpp"

namespace nnrun::api {
namespace {

MemoryArray view_of(const nnrun_array& array, std::string_view name) {
  constexpr std::pair<char, size_t> types[] = {{'f', 8}, {'f', 4}, {'f', 2}, {'i', 8},
                                               {'i', 4}, {'i', 2}, {'i', 1}, {'u', 8},
                                               {'u', 4}, {'u', 2}, {'u', 1}};
  if (array.type < 0 || array.type >= std::ssize(types))
    throw InputError("{}: {} is no type of element", name, array.type);
  if (array.axes < 1 || array.axes > NNRUN_MAX_AXES)
    throw InputError("{}: it has {} axes, and must have 1 to {}", name, array.axes, NNRUN_MAX_AXES);
  const auto [kind, size] = types[array.type];
  MemoryArray view{static_cast<const char*>(array.elements),
                   kind,
                   size,
                   {array.shape, array.shape + array.axes},
                   std::vector<ptrdiff_t>(array.axes)};
  if (view.shape[0] > most_rows || product_of(std::span(view.shape).subspan(1)) > most_rows)
    throw InputError("{}: an array of {} is too large", name, shape_text(view.shape));
  if (view.first == nullptr && array.words == nullptr && product_of(view.shape) > 0)
    throw InputError("{}: its elements are NULL", name);
  for (size_t axis = array.axes, stride = size; axis-- > 0; stride *= view.shape[axis])
    view.strides[axis] = array.strides ? array.strides[axis] : static_cast<ptrdiff_t>(stride);
  return view;
}

/// An array of one axis.
class Vector {
 public:
  Vector(const nnrun_array& array, std::string name)
      : array_(array), name_(std::move(name)), view_(view_of(array, name_)) {
    if (array.axes != 1) throw InputError("{}: it has {} axes, and must have 1", name_, array.axes);
  }

  TableBuilder::Cells cells(int64_t ticks_per_second, TableBuilder& builder) const {
    if (array_.words != nullptr) return builder.texts(texts());
    if (ticks_per_second != 0) return builder.times(ticks(), ticks_per_second, TimeForm::local);
    if (array_.type == NNRUN_INT64) return integers<int64_t>(builder);
    if (array_.type == NNRUN_UINT64) return integers<uint64_t>(builder);
    const bool is_aligned = reinterpret_cast<uintptr_t>(view_.first) % alignof(double) == 0;
    if (array_.type == NNRUN_FLOAT64 && view_.strides[0] == sizeof(double) && is_aligned)
      return std::span(static_cast<const double*>(array_.elements), size());
    return builder.numbers(numbers());
  }

  std::vector<std::string_view> texts() const {
    std::vector<std::string_view> words, cells;
    for (const char* word : std::span(array_.words, array_.word_count)) {
      if (!is_utf8(words.emplace_back(word != nullptr ? word : "")))
        throw InputError("{}: its word {} is not UTF-8", name_, words.size());
    }
    if (view_.first == nullptr) {
      if (words.size() == size()) return words;
      throw InputError("{}: it has {} for {}", name_, counted(words.size(), "word"),
                       counted(size(), "row"));
    }
    cells.reserve(size());
    for (const double index : numbers()) {
      if (index >= static_cast<double>(words.size()))
        throw InputError("{}: row {} has the index {}, and there are {}", name_, cells.size() + 1,
                         index, counted(words.size(), "word"));
      cells.push_back(index >= 0 ? words[static_cast<size_t>(index)] : "");
    }
    return cells;
  }

 private:
  size_t size() const { return view_.shape[0]; }
  const char* address(size_t row) const {
    return view_.first + static_cast<ptrdiff_t>(row) * view_.strides[0];
  }
  template <typename T>
  T at(size_t row) const {
    T value;
    std::memcpy(&value, address(row), sizeof value);
    return value;
  }

  std::vector<double> numbers() const {
    const Widen widen =
        widen_for({view_.kind, view_.element_size, std::endian::native == std::endian::big});
    std::vector<double> values(size());
    for (size_t row = 0; row < size(); ++row) widen(address(row), {&values[row], 1});
    return values;
  }

  template <typename T>
  TableBuilder::Cells integers(TableBuilder& builder) const {
    return builder.integers(size(), [&](size_t row) { return std::optional(at<T>(row)); });
  }

  std::vector<int64_t> ticks() const {
    if (array_.type != NNRUN_INT64) throw InputError("{}: times must be INT64", name_);
    std::vector<int64_t> values(size());
    for (size_t row = 0; row < size(); ++row) values[row] = at<int64_t>(row);
    return values;
  }

  const nnrun_array& array_;
  std::string name_;
  MemoryArray view_;
};

MemoryTable table_of_columns(const nnrun_data& data, std::string name) {
  const DefaultFloatEnvironment environment;
  TableBuilder builder;
  if (data.arrow != nullptr) add_arrow_columns(*data.arrow, name, builder);
  for (const nnrun_column& column : listed(data.columns, data.column_count, "columns")) {
    const std::string own = column.name != nullptr ? column.name : "";
    const Vector cells(column.cells, fmt::format("{}: column {}", name, in_quotes(own)));
    builder.add({own, cells.cells(column.ticks_per_second, builder),
                 (column.flags & NNRUN_CATEGORIES) != 0, (column.flags & NNRUN_TARGET) != 0});
  }
  return std::move(builder).finish(std::move(name));
}

MemoryTable table_of_arrays(const nnrun_array& x, const nnrun_array* y, std::string name) {
  if (x.words != nullptr) throw InputError("{}: x holds texts; give such inputs as a table", name);
  MemoryTable table{.name = std::move(name)};
  table.arrays.push_back(view_of(x, table.name));
  if (y == nullptr) return table;
  const std::string of_y = "the y of " + table.name;
  MemoryArray& targets = table.arrays.emplace_back(view_of(*y, of_y));
  if (y->words == nullptr) return table;
  for (const std::string_view label : Vector(*y, of_y).texts()) targets.labels.emplace_back(label);
  return table;
}

}  // namespace

MemoryTable table_of(const nnrun_data& data) {
  std::string name = data.name != nullptr ? data.name : "the data";
  const int forms = !!data.file + !!data.x + (data.columns || data.arrow);
  if (forms != 1 || (data.y != nullptr && data.x == nullptr))
    throw InputError("{}: it must be one of a file, arrays and a table with columns", name);
  if (data.file != nullptr) throw InputError("{}: a job names a file in its own keys", data.file);
  if (data.x != nullptr) return table_of_arrays(*data.x, data.y, std::move(name));
  return table_of_columns(data, std::move(name));
}

Source source_of(const nnrun_data* data) {
  required(data, "data");
  if (data->file && !data->x && !data->y && !data->columns && !data->arrow)
    return {.file = data->file};
  return {.memory = std::make_shared<MemoryTable>(table_of(*data))};
}

}  // namespace nnrun::api
