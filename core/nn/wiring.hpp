#pragma once

#include <span>
#include <string>
#include <vector>

#include "nn/layer.hpp"

namespace nnrun {

/// The name of a chain's one input.
inline constexpr const char* chain_input = "input";
/// "layer1" for a chain's first.
std::string layer_name(size_t layer);
/// "conv1" for its first convolution. Those come before "layer1".
std::string conv_name(size_t layer);

/// Names the layers, and has each read the one before. The first reads the input at `delays`, and
/// "layer1" the last layer at `feedback`; the last gives the outputs.
std::vector<Layer> chain(std::vector<Layer> layers, std::vector<int64_t> delays = {0},
                         std::vector<int64_t> feedback = {});

/// Puts each layer after those that it reads without a delay, and otherwise sorts by name; in a
/// layer's sources the inputs come first. So the order given never matters. Throws NetworkError.
std::vector<Layer> in_order_of_use(std::span<const Input> inputs, std::vector<Layer> layers);

/// The longest delay at which a layer with targets is read; 0 without feedback.
int64_t longest_feedback(std::span<const Layer> layers);

}  // namespace nnrun
