#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "nn/network.hpp"

namespace nnrun {

/// The network's flat array before training: matrices uniform by the rule of Glorot and Bengio
/// (2010) or of He et al. (2015), hidden biases uniform within 1 / sqrt(inputs), output biases 0.
/// All of a recurrent cell's are uniform within 1 / sqrt(size), as in PyTorch.
std::vector<double> initial_weights(const Network& network, uint64_t seed);

/// Matrices with the variance 1 / inputs (LeCun et al., 1998), and biases with the variance 1. The
/// output layer starts at 0.
std::vector<double> lecun_weights(const Network& network, uint64_t seed);

/// What one of the network's inputs covers in the training rows.
struct InputSpan {
  double low = -1, high = 1;
};

/// Those, but each layer that it suits is set by the rule of Nguyen and Widrow (1990), which
/// spreads its units' steep parts over the inputs' spans, and over [-1, 1] for other layers'
/// values.
std::vector<double> nguyen_widrow_weights(const Network& network, uint64_t seed,
                                          std::span<const InputSpan> spans);
/// A hidden dense layer of tanh units with biases, and without modules.
bool suits_nguyen_widrow(const Layer& layer);

}  // namespace nnrun
