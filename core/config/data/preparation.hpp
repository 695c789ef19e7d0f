#pragma once

#include "config/job.hpp"
#include "data/fit.hpp"

namespace nnrun {

/// Applies the rules for times, columns, splits and missing values, in their order, and `choose`s
/// the defaults that follow from them.
Preparation prepare(Table& table, Job& job, Diagnostics& diagnostics);

}  // namespace nnrun
