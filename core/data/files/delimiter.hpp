#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "data/files/records.hpp"

namespace nnrun {

/// The delimiter that cuts the first rows into the most regular table of the most numbers.
char find_delimiter(RecordReader& records);

/// The most common number of cells; 1 only if no row has more.
std::size_t usual_width(std::span<const Record> rows);

/// The decimal mark that the cells of `rows` prove, or 0 where they read alike with either.
/// Cells such as "1,234" with nothing to settle them are an error.
char find_decimal(std::span<const Record> rows, char delimiter, const std::string& file);

}  // namespace nnrun
