#pragma once

#include <optional>
#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace nnrun {

/// The derivative by input `place` of y = function(in...), given that by y.
Value chain_rule(uint32_t function, size_t place, const std::vector<Value>& in, Value y,
                 Value delta);

/// One row's share of a parameter's gradient: outer(x, delta) for a matrix, delta for a vector.
struct RowGradient {
  Value parameter;
  std::optional<Value> x;
  Value delta;
};

/// Adds the backward pass of `seed * loss` to the loss's graph. The gradients come in the order in
/// which their parameters were made; a parameter that the loss doesn't depend on has none.
std::vector<RowGradient> differentiate(Value loss, Value seed);

/// The backward pass of one step of a sequence.
struct StepDerivatives {
  /// The derivative by a delayed node, which earlier steps read through futures.
  struct Carry {
    Value delayed;
    Value delta;
  };

  int first_node = 0;        ///< The nodes before it are the forward pass
  std::vector<Value> seeds;  ///< One for each output
  std::vector<Carry> carries;
  std::vector<RowGradient> gradients;
};

/// Adds the backward pass through time to the outputs' graph. With `steps_left`, the number of
/// steps from this one to the next cut, no derivative passes a cut.
StepDerivatives differentiate_through_time(std::span<const Value> outputs,
                                           const std::optional<Value>& steps_left);

}  // namespace nnrun
