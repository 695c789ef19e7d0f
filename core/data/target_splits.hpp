#pragma once

#include "data/arrangement.hpp"
#include "data/dataset.hpp"
#include "data/fit.hpp"

namespace nnrun {

/// Sets each split's targets and weights, and takes the table's targets away.
void fill_targets(Table& table, const Arrangement& arrangement, const FittedSchema& fitted,
                  const DataSettings& settings, Precision precision, Dataset& dataset);

}  // namespace nnrun
