#include "data.hpp"

#include <algorithm>

#include "listener.hpp"

namespace nnrun::python {
namespace {

/// In the order of the C library's codes.
constexpr nb::dlpack::dtype element_types[] = {
    nb::dtype<double>(),   nb::dtype<float>(),    {nb::dtype<float>().code, 16, 1},
    nb::dtype<int64_t>(),  nb::dtype<int32_t>(),  nb::dtype<int16_t>(),
    nb::dtype<int8_t>(),   nb::dtype<uint64_t>(), nb::dtype<uint32_t>(),
    nb::dtype<uint16_t>(), nb::dtype<uint8_t>()};

}  // namespace

const char* c_text(const std::string& text) {
  if (text.find('\0') != text.npos) fail(NNRUN_BAD_INPUT, "a text holds a NUL character");
  return text.c_str();
}

Cells::Cells(Array array, Words words) : array_(std::move(array)), words_(std::move(words)) {
  view_.elements = array_.data();
  view_.type = static_cast<int32_t>(std::ranges::find(element_types, array_.dtype()) -
                                    std::begin(element_types));
  view_.axes = static_cast<int32_t>(array_.ndim());
  view_.strides = strides_.data();
  for (size_t axis = 0; axis < std::min(array_.ndim(), strides_.size()); ++axis) {
    view_.shape[axis] = array_.shape(axis);
    strides_[axis] = array_.stride(axis) * static_cast<ptrdiff_t>(array_.itemsize());
  }
  if (!words_) return;
  for (const std::string& word : *words_) pointers_.push_back(c_text(word));
  view_.word_count = pointers_.size();
  pointers_.push_back(nullptr);  // So that no words are not NULL.
  view_.words = pointers_.data();
}

void Data::set_file(const nb::bytes& path) {
  view_.file = c_text(texts_.emplace_back(path.c_str(), path.size()));
}

void Data::set_y(Array y, Words words) {
  view_.y = &cells_.emplace_back(std::move(y), std::move(words)).view();
}

void Data::set_stream(nb::capsule stream) {
  view_.arrow = static_cast<ArrowArrayStream*>(stream.data("arrow_array_stream"));
  stream_ = std::move(stream);
}

void Data::add_column(std::string name, Array cells, Words words, bool has_categories,
                      int64_t ticks_per_second, bool is_target) {
  const int flags = (has_categories ? NNRUN_CATEGORIES : 0) | (is_target ? NNRUN_TARGET : 0);
  columns_.push_back({c_text(texts_.emplace_back(std::move(name))),
                      cells_.emplace_back(std::move(cells), std::move(words)).view(),
                      static_cast<uint32_t>(flags), ticks_per_second});
  view_.columns = columns_.data();
  view_.column_count = columns_.size();
}

}  // namespace nnrun::python
