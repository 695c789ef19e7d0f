#pragma once

#include <optional>
#include <vector>

#include "graph/graph.hpp"
#include "nn/network.hpp"

namespace nnrun {

/// Drops units of each layer without targets. A cell's own state keeps them.
struct Dropout {
  Operand threshold;  ///< An i32: `threshold_for` the rate
  Operand scale;      ///< Of the units that stay: 1 / (1 - rate)
  Operand keys;       ///< An i32 for each layer
  bool drops_embedding = false;
  Value row = 0;  ///< The row's index in the data

  /// Draws are uniform over the i32, so `rate` of them lie below this.
  static int32_t threshold_for(double rate) { return static_cast<int32_t>(rate * 0x1p32 - 0x1p31); }
};

Value drop_units(Value y, const Dropout& dropout, size_t layer);

/// An output's targets, which feedback carries in its place where they are `chosen`.
struct Measured {
  Value chosen;
  Value targets;
};

/// What a network is given for one row, or at one step of a sequence.
struct Feed {
  std::vector<Value> taps;  ///< For each of `Network::input_taps`
  std::optional<Dropout> dropout;
  std::vector<Measured> measured;  ///< With feedback, for each of `Network::outputs`
  /// 0 past the end of a padded sequence. It keeps states finite there, so that the zero
  /// derivatives of those steps never meet an infinity.
  std::optional<Value> is_live;
  /// The output of convolutions along the steps, where `convolve_sequence` has computed it. Without
  /// it they take one step at a time, for which they must not look ahead.
  std::optional<Value> features;
  /// If they do so and shorten the sequence: whether each has a position at this step.
  std::vector<Value> has_position;
  /// For each of `Network::outputs`. With these, the outputs are `Activation::unflattened`.
  std::vector<Value> targets;
};

/// The value of each of `Network::outputs`. `weights` is the network's flat array.
std::vector<Value> forward(const Network& network, const Operand& weights, const Feed& feed);

struct Softmax {
  Value shifted;  ///< The scores less the largest
  Value total;    ///< The sum of their exponentials
  Value probabilities;
};

Softmax softmax(Value scores);

}  // namespace nnrun
