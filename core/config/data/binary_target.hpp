#pragma once

#include "config/job.hpp"
#include "data/table.hpp"

namespace nnrun {

/// Makes labels of a lone target that holds only 0 and 1, unless a key asks for numbers.
void find_binary_target(Table& table, Job& job, Diagnostics& diagnostics);

}  // namespace nnrun
