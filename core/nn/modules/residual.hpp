#pragma once

#include "nn/module.hpp"

namespace nnrun::modules {

inline bool keeps_shape(const Network& network, const Layer& layer) {
  if (!layer.conv) {
    const Link& link = layer.from.front();
    return layer.from.size() == 1 && link == Link{link.source} &&
           network.width_of(link.source) == layer.size;
  }
  const Size2d any_sequence{1, Convolution::longest_reach};
  const Size2d given = network.convolutions().is_along_steps() ? any_sequence : layer.reads.grid;
  return layer.reads.channels == layer.size && layer.conv->results_for(given) == given;
}

/// An identity shortcut around the layer (He et al., 2016).
inline constexpr Module residual{
    .name = "residual",
    .stage = Module::Stage::after_activation,
    .fits = keeps_shape,
    .needs =
        "a hidden or convolutional layer with the shape of its input; repeat a size, as in [64, "
        "64]",
    .apply = [](const LayerScope& scope, Value y) { return y + scope.input(); }};

}  // namespace nnrun::modules
