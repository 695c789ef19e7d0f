#pragma once

#include "graph/graph.hpp"

// Functions of values that have positions: an image, a row's taps, or a whole sequence.
namespace nnrun {

/// The same elements in another shape. It takes no instruction.
Value reshape(Value x, Dims dims);
inline Value flatten(Value x) { return reshape(x, {{}, x.width()}); }

/// Repeats a vector at each position, or each position's one number for each channel.
Value broadcast(Value x, Dims dims);
/// For each position, in the order of `sum`.
Value sum_channels(Value x);

/// Cross-correlation of `x`, with so many zeros `before` and `after` it. `weights` is a vector of
/// kernel height x kernel width x channels x filters. Each result is one chain of fma, from its
/// bias through the weights in order.
Value convolve(Value x, Value weights, Value bias, const Window& window, Size2d before,
               Size2d after);
/// Each channel's largest value in each whole block of `size`. Among equals, the first has the
/// derivative.
Value max_pool(Value x, Size2d size);

/// The derivative by a vector that was added at each position.
Value sum_positions(Value delta, Dims dims);

}  // namespace nnrun
