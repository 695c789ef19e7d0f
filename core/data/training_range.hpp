#pragma once

#include <vector>

#include "data/matrix.hpp"
#include "data/schema.hpp"

namespace nnrun {

/// Marks the rows of these scaled inputs that are unlike the training rows: those with a category
/// that none had, or with a number further outside their range than a tenth of its width.
void mark_rows_outside_range(const Schema& schema, const Matrix& inputs, std::vector<bool>& marks);

}  // namespace nnrun
