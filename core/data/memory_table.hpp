#pragma once

#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "data/reader.hpp"

namespace nnrun {

/// Columns of one length that someone else holds for as long as they are read. They give the model
/// of a CSV file with the same values.
struct MemoryTable {
  struct Column {
    std::string name;
    /// NaN is a missing number. Text is UTF-8, and is understood as a file's cells are.
    std::variant<std::span<const double>, std::span<const std::string>> cells;
    bool has_categories = false;  ///< It is text, whatever its cells look like
  };

  std::vector<Column> columns;
  std::string name = "the table";  ///< For messages
  /// Where the columns were read from a file: that file, and what holds them.
  DataFile file;
  std::shared_ptr<const void> storage;
};

std::unique_ptr<RowReader> open_memory(const MemoryTable& table, const ReadOptions& options);

}  // namespace nnrun
