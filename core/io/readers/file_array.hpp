#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "data/memory_table.hpp"
#include "io/readers/array_header.hpp"
#include "io/readers/input_file.hpp"
#include "io/readers/stored_rows.hpp"

namespace nnrun {

/// One array's rows as f64. Its axes are settled first; then come `start`, `read` and `finish`.
class FileArray {
 public:
  /// A .npy or IDX file.
  explicit FileArray(std::unique_ptr<InputFile> file);
  /// A variable of the MATLAB file `archive`.
  FileArray(std::string name, ArrayHeader header, std::string elements, DataFile archive);
  /// One that has its samples in rows of `width`, and perhaps in sequences of those `lengths`.
  FileArray(std::string name, std::span<const double> values, std::size_t width,
            std::vector<std::size_t> lengths, DataFile archive);
  /// One of texts. Its numbers are their places in `labels`.
  FileArray(std::string name, std::vector<std::string> labels, DataFile archive);
  /// One of the arrays of a table in memory, which outlives it.
  FileArray(const MemoryTable& table, const MemoryArray& array);

  const std::string& name() const { return name_; }
  const Extents& shape() const { return header_.shape; }
  std::size_t rows() const { return header_.shape[0]; }
  /// Of a row, or after `divide_into_steps` of a step.
  std::size_t width() const { return product_of(std::span(shape()).subspan(1)) / steps_; }
  bool is_real() const { return header_.kind == 'f'; }
  bool is_from_matlab() const { return !file_ && !borrowed_; }
  /// Whether its first axis is known to be the samples.
  bool is_oriented() const { return is_oriented_; }
  const std::vector<std::size_t>& lengths() const { return lengths_; }
  const std::vector<std::string>& labels() const { return labels_; }
  std::size_t steps() const { return steps_; }

  /// Reverses the order of the axes.
  void transpose();
  void divide_into_steps() { steps_ = header_.shape[1]; }

  void start();
  /// Rows and steps come in order. Without steps of its own, a row is read at its first.
  void read(std::size_t row, std::size_t step, double* out);
  /// In place of `read`.
  std::vector<double> read_all();
  /// Null unless the elements are many, and in a plain file or in someone else's memory.
  std::shared_ptr<const StoredRows> mapped() const;
  DataFile finish();

 private:
  void check_header() const;
  std::string take_all();
  [[noreturn]] void refuse_length(bool is_short) const;

  std::string name_;
  std::unique_ptr<InputFile> file_;
  ArrayHeader header_;
  std::string elements_;
  const char* borrowed_ = nullptr;
  DataFile archive_;
  bool is_oriented_ = false;
  std::vector<std::size_t> lengths_;
  std::vector<std::string> labels_;
  Widen widen_ = widen_for(header_);
  std::size_t steps_ = 1, width_ = 0;
  bool is_mapped_ = false;
  std::shared_ptr<const StoredRows> stored_;
  std::unique_ptr<StoredRows::Cursor> cursor_;  ///< Null where the rows are taken from `file_`
};

}  // namespace nnrun
