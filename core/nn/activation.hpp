#pragma once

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
  /// If it is bounded below. As an output layer, it has its targets scaled from here to 1.
  std::optional<double> lowest;
  bool is_bounded = false;  ///< On both sides
};

std::span<const Activation> all_activations();

}  // namespace nnrun
