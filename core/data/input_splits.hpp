#pragma once

#include "data/arrangement.hpp"
#include "data/collect.hpp"
#include "data/dataset.hpp"

namespace nnrun {

/// Sets each split's `inputs`, and takes the raw ones away. Where any lie in a mapped file, the
/// splits scale their rows on demand.
void fill_inputs(Table& data, const Arrangement& arrangement, Precision precision,
                 Dataset& dataset);

}  // namespace nnrun
