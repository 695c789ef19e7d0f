#pragma once

#include <string>

#include "nn/layer.hpp"

namespace nnrun {

/// "tanh", "relu rnn" or "gru"
std::string kind_text(const Layer& layer);
/// The oldest last, as a job writes them: "0, 2:5".
std::string delays_text(const Link& link);

}  // namespace nnrun
