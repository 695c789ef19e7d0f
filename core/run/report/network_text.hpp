#pragma once

#include <string>
#include <vector>

#include "nn/conv_stack.hpp"

namespace nnrun {

/// "tanh", "relu rnn" or "gru"
std::string kind_text(const Layer& layer);
/// "64", or with positions "14x14x64"
std::string shape_text(const Layer& layer);
/// Such as "conv 3x3", "stride 2x2", "layer norm" and "pool 2x2", in the order in which they act.
std::vector<std::string> module_texts(const Layer& layer);
/// "along the taps", "along the steps" or "over the image"
const char* axis_text(ConvAxis axis);
/// The oldest last, as a job writes them: "0, 2:5".
std::string delays_text(const Link& link);

}  // namespace nnrun
