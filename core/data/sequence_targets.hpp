#pragma once

#include "data/steps.hpp"
#include "data/table.hpp"

namespace nnrun {

/// For one prediction a sequence: moves the target that any of a stretch's rows give, and its
/// weight, to the last row of each usable run. Rows that disagree are an error, and a stretch
/// without a target becomes unusable.
void gather_sequence_targets(Table& data, const Timeline& timeline, Diagnostics& diagnostics);

}  // namespace nnrun
