#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "data/reader.hpp"
#include "io/readers/record_batch.hpp"

// Headers with more or fewer cells than the rows below them.
namespace nnrun {

/// Between blanks, makes one name of "Time (s)" where the row then has the table's width.
void join_names_to_units(std::span<Record> rows);

/// Where the columns start that a short `header` has no names for. `columns` describes the `data`.
std::size_t first_unnamed_column(const Record& header, std::span<const Record> data,
                                 std::span<const FileColumn> columns, char delimiter,
                                 Presence row_names, const std::string& file,
                                 Diagnostics& diagnostics);

}  // namespace nnrun
