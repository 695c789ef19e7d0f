#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "data/matrix.hpp"
#include "data/remarks.hpp"
#include "data/schema.hpp"
#include "job/job.hpp"

namespace nnrun {

/// A column's cells as the file has them.
struct TextColumn {
  std::string name;
  std::vector<std::string> cells;
};

/// The rows that a model is asked about: one for each row of the file.
struct Query {
  std::size_t rows = 0;
  Matrix inputs;                 ///< Scaled, rows x `Schema::input_width()`
  std::vector<bool> answerable;  ///< False for a row that lacks an input; its inputs are finite
  std::vector<TextColumn> time;  ///< The schema's time columns that the file has
  Remarks remarks;
};

/// Reads a table or an array for a trained model. Columns are found by name, in any order.
Query load_query(const Schema& schema, Precision precision, const std::filesystem::path& file,
                 const Renames& renames = {}, const TableSettings& table = {});

}  // namespace nnrun
