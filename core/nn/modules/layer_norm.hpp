#pragma once

#include "nn/module.hpp"

namespace nnrun::modules {

inline std::vector<Parameter> layer_norm_parameters(const Layer& layer) {
  constexpr auto role = Parameter::Role::vector;
  return {{.name = "norm.weight", .role = role, .columns = layer.size, .start = 1},
          {.name = "norm.bias", .role = role, .columns = layer.size, .start = 0}};
}

inline Value apply_layer_norm(const LayerScope& scope, Value x) {
  constexpr double epsilon = 1e-5;
  const Dims dims = x.dims();
  const auto mean = [&](Value it) { return sum_channels(it) / static_cast<double>(dims.channels); };
  const Value centred = x - broadcast(mean(x), dims);
  const Value scale = 1 / apply(NNRUN_SQRT, {mean(centred * centred) + epsilon});
  const Value normal = centred * broadcast(scale, dims);
  const Value weight = broadcast(scope.tensor("norm.weight"), dims);
  return fma(normal, weight, broadcast(scope.tensor("norm.bias"), dims));
}

/// Layer normalization (Ba et al., 2016) over each position's channels, as torch.nn.LayerNorm
/// defines it.
inline constexpr Module layer_norm{
    .name = "layer norm",
    .stage = Module::Stage::before_activation,
    .fits = [](const Network&, const Layer& layer) { return layer.size > 1; },
    .needs = "a hidden or convolutional layer of two units or more, since one number has no spread",
    .apply = apply_layer_norm,
    .parameters = layer_norm_parameters};

}  // namespace nnrun::modules
