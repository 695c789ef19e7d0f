#pragma once

#include "cpu/schedule/tiling.hpp"

namespace nnrun::cpu {

/// A rough count of the cycles that a leaf takes for one vector of its results.
double cycles_per_vector(const sdk::Node& node);

/// How many of `threads` work of this size keeps busy for longer than it takes to call them.
int useful_threads(double cycles, int threads);

}  // namespace nnrun::cpu
