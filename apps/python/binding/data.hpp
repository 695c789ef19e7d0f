#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nnrun/nnrun.h>

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace nnrun::python {

namespace nb = nanobind;

using Array = nb::ndarray<nb::ro, nb::device::cpu>;
using Words = std::optional<std::vector<std::string>>;

/// Refuses a text that C would cut short.
const char* c_text(const std::string& text);

/// An array where it lies, as the C library takes it. It keeps the array alive.
class Cells {
 public:
  explicit Cells(Array array, Words words = {});
  Cells(const Cells&) = delete;

  const nnrun_array& view() const { return view_; }

 private:
  Array array_;
  Words words_;
  std::vector<const char*> pointers_;
  std::array<ptrdiff_t, NNRUN_MAX_AXES> strides_{};
  nnrun_array view_{};
};

/// An `nnrun_data`, and all that it points to.
class Data {
 public:
  explicit Data(std::string name) : name_(std::move(name)) { view_.name = c_text(name_); }
  Data(const Data&) = delete;

  void set_file(const nb::bytes& path);
  void set_x(Array x) { view_.x = &cells_.emplace_back(std::move(x)).view(); }
  void set_y(Array y, Words words);
  void set_stream(nb::capsule stream);
  void add_column(std::string name, Array cells, Words words, bool has_categories,
                  int64_t ticks_per_second, bool is_target);

  const nnrun_data& view() const { return view_; }

 private:
  std::string name_;
  std::deque<std::string> texts_;
  std::deque<Cells> cells_;
  std::vector<nnrun_column> columns_;
  nb::object stream_;
  nnrun_data view_{};
};

/// Gives `use` the rows of a `Data`, or of a bare array, which is quicker to pass.
auto with_rows(nb::handle rows, const auto& use) {
  if (nb::isinstance<Data>(rows)) return use(nb::cast<const Data&>(rows).view());
  const Cells x(nb::cast<Array>(rows));
  return use(nnrun_data{.x = &x.view()});
}

}  // namespace nnrun::python
