#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nnrun/nnrun.h>

#include <memory>
#include <span>

namespace nnrun::python {

namespace nb = nanobind;

using Numbers = nb::ndarray<nb::numpy, double>;

/// A name, a role and a list of labels for each.
nb::list list_of(std::span<const nnrun_heading> headings);

/// A copy of an array of floats that the library holds in row-major order.
nb::object copy_of(const nnrun_array& array);

/// What a model has answered.
class Table {
 public:
  /// Where the library is to put it.
  nnrun_table** place() { return &table_; }
  Table() = default;
  Table(Table&& other) noexcept : table_(std::exchange(other.table_, nullptr)) {}
  ~Table() { nnrun_free_table(table_); }

  size_t rows() const { return table_->rows; }
  nb::list headings() const { return list_of({table_->headings, table_->width}); }
  /// A copy of the columns whose role's bit is set. One column has one axis.
  Numbers select(unsigned roles) const;
  nb::list key_names() const;
  nb::list key(size_t index) const;
  nb::object jacobian() const { return copy_of(table_->jacobian); }

 private:
  nnrun_table* table_ = nullptr;
};

}  // namespace nnrun::python
