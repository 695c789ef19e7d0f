#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "data/reader.hpp"
#include "io/readers/record_batch.hpp"

namespace nnrun {

/// Each column is what most of its cells are. The columns have no names yet. A row may end
/// after `fewest_cells`.
std::vector<FileColumn> survey_columns(std::span<const Record> rows, std::size_t width,
                                       std::size_t fewest_cells);

/// Whether any cell is a number or a date.
bool has_value(const Record& row);

}  // namespace nnrun
