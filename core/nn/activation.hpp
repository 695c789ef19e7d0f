#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string_view>

#include "graph/graph.hpp"

namespace nnrun {

struct Activation {
  /// Whose rule sets the size of a layer's first weights.
  enum class Start { glorot, he };

  std::string_view name;
  std::string_view alias;  ///< MATLAB's name, if it has one
  Value (*of)(Value x);
  Start start;  ///< `he` for those like ReLU, which pass about half of their input
  /// The low end of the targets' range when this is the output layer; ReLU-like functions give 0.
  std::optional<double> lowest;
  bool is_bounded = false;  ///< On both sides, which spares the masking of padded steps
  /// Beyond these inputs it is flat or all but flat, so that an output there would learn no more.
  double flat_below = -HUGE_VAL, flat_above = HUGE_VAL;

  /// What training holds against the `target`, where `y` is its value at `x`. Beyond a flat end it
  /// goes on with slope 1, unless the target lies at that end too.
  Value unflattened(Value x, Value y, Value target) const;
};

std::span<const Activation> all_activations();

}  // namespace nnrun
