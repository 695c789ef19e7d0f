#pragma once

#include <cstddef>
#include <span>

#include "io/readers/records.hpp"

namespace nnrun {

/// The delimiter that cuts the first rows into the most regular table of the most numbers.
char find_delimiter(RecordReader& records);

/// The most common number of cells; 1 only if no row has more.
std::size_t usual_width(std::span<const Record> rows);

}  // namespace nnrun
