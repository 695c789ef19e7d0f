#pragma once

#include <cstdint>
#include <vector>

#include "network/network.hpp"

namespace nnrun {

/// The network's flat array before training: matrices uniform by the rule of Glorot and Bengio
/// (2010) or of He et al. (2015), hidden biases uniform within 1 / sqrt(inputs), output biases 0.
/// All of a recurrent cell's are uniform within 1 / sqrt(size), as in PyTorch.
std::vector<double> initial_weights(const Network& network, uint64_t seed);

}  // namespace nnrun
