#pragma once

#include <cstdint>
#include <vector>

#include "network/network.hpp"

namespace nnrun {

/// The network's flat array before training: matrices uniform by the rule of Glorot and Bengio
/// (2010) or of He et al. (2015), hidden biases uniform within 1 / sqrt(inputs), output biases 0.
/// All of a recurrent cell's are uniform within 1 / sqrt(size), as in PyTorch.
std::vector<double> initial_weights(const Network& network, uint64_t seed);

/// Those, but each layer that it suits is set by the rule of Nguyen and Widrow (1990), which
/// spreads its units' steep parts over the inputs' range.
std::vector<double> nguyen_widrow_weights(const Network& network, uint64_t seed);
/// A hidden dense layer of tanh units with biases.
bool suits_nguyen_widrow(const Layer& layer);

}  // namespace nnrun
