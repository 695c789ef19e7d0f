#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "data/reader.hpp"

namespace nnrun {

/// Numbers that someone else holds. They give the model of a .npy file with the same values.
struct MemoryArray {
  const char* first = nullptr;
  char kind = 'f';  ///< NumPy's letters: f, i or u
  std::size_t element_size = sizeof(double);
  std::vector<std::size_t> shape;
  std::vector<std::ptrdiff_t> strides;  ///< In bytes
  std::vector<std::string> labels;      ///< In place of all that, a text for each row
};

/// Columns of one length that someone else holds for as long as they are read. They give the model
/// of a CSV file with the same values.
struct MemoryTable {
  /// Cells that are written out only when they are read. `room` may hold the result.
  struct Texts {
    std::size_t count = 0;
    std::function<std::string_view(std::size_t row, std::string& room)> at;

    std::size_t size() const { return count; }
  };

  struct Column {
    std::string name;
    /// NaN is a missing number. Text is UTF-8, and is understood as a file's cells are.
    std::variant<std::span<const double>, std::span<const std::string>, Texts> cells;
    bool has_categories = false;  ///< It is text, whatever its cells look like
    bool is_target = false;       ///< Unless the job names others
  };

  std::vector<Column> columns;
  std::string name = "the table";  ///< For messages
  /// Where the table holds its cells itself: what a run records of them, and what holds them.
  DataFile file;
  std::shared_ptr<const void> storage;
  std::vector<MemoryArray> arrays;  ///< In place of columns: the inputs, and perhaps the targets

  std::size_t rows() const;
};

/// The SHA-256 of its names and cells.
std::string digest_of(const MemoryTable& table);

std::unique_ptr<RowReader> open_memory(const MemoryTable& table, const ReadOptions& options);

}  // namespace nnrun
