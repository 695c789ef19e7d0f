#pragma once

#include <vector>

#include "io/matlab/mat_file.hpp"
#include "io/readers/archive.hpp"

namespace nnrun {

/// A vector of numbers, texts, categories, dates or durations as a column; else nothing.
std::optional<ArchiveColumn> column_of(const MatFile& file, const MatValue& value);

/// Whether it is a table, a timetable or an iddata.
bool is_tabular(const MatObject& object);

/// The columns of such an object. `name` is for messages.
std::vector<ArchiveColumn> columns_of(const MatFile& file, const MatObject& object,
                                      const std::string& name);

}  // namespace nnrun
