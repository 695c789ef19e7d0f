#pragma once

#include <vector>

#include "graph/graph.hpp"

// Cutting vectors apart, and joining them.
namespace nnrun {

/// Those elements of `x`, side by side. It has no derivative, so `x` must not learn.
Value take(Value x, std::vector<Slice> slices);
/// At least one.
Value concatenate(std::span<const Value> parts);

}  // namespace nnrun
