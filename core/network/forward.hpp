#pragma once

#include <optional>

#include "graph/graph.hpp"
#include "network/network.hpp"

namespace nnrun {

/// Drops units of each hidden layer.
struct Dropout {
  double rate = 0;
  Operand keys;  ///< An i32 for each hidden layer
  Value row;     ///< The row's index in the data
};

/// The last layer's outputs for one row. `weights` is the network's flat array, and the graph gets
/// its parameters in the network's order.
Value forward(const Network& network, const Operand& weights, Value input,
              const std::optional<Dropout>& dropout = std::nullopt);

struct Softmax {
  Value shifted;  ///< The scores less the largest
  Value total;    ///< The sum of their exponentials
  Value probabilities;
};

Softmax softmax(Value scores);

}  // namespace nnrun
