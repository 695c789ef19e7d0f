#pragma once

#include <optional>
#include <vector>

#include "graph/graph.hpp"

namespace nnrun {

/// One row's share of a parameter's gradient: outer(x, delta) for a matrix, delta for a vector.
struct RowGradient {
  Value parameter;
  std::optional<Value> x;
  Value delta;
};

/// Adds the backward pass of `seed * loss` to the loss's graph. The gradients come in the order in
/// which their parameters were made; a parameter that the loss doesn't depend on has none.
std::vector<RowGradient> differentiate(Value loss, Value seed);

}  // namespace nnrun
