#pragma once

#include <string>

#include "io/matlab/mat_value.hpp"
#include "io/readers/file_array.hpp"

namespace nnrun {

/// Whether it is a cell array of matrices of numbers.
bool holds_matrices(const MatValue& cells);

/// Such cells as one array of steps x features, with the lengths of its sequences if there are
/// several. `layout` says whether cells of one size are steps (rows) or sequences. `samples` is
/// the axis of a sequence's steps; where nothing shows that, it is `likely`, unless that is open
/// too.
FileArray array_of_cells(const MatValue& cells, ArrayLayout layout, Samples samples, Samples likely,
                         const std::string& name, const DataFile& file);

}  // namespace nnrun
