#pragma once

#include "nn/module.hpp"

namespace nnrun::modules {

inline Value apply_pool(const LayerScope& scope, Value y) {
  const Convolution& it = *scope.layer().conv;
  if (!scope.is_one_step()) return max_pool(y, it.pool);
  const std::vector<Value> taps = scope.history(y, it.pool.width, it.window.stride.width, false);
  Value best = taps.front();
  for (const Value& tap : std::span(taps).subspan(1)) best = at_least(best, tap);
  return best;
}

inline std::vector<std::string> describe_pool(const Layer& layer) {
  return {"pool " + layer.conv->text_of(layer.conv->pool)};
}

/// Max pooling, as torch.nn.MaxPool1d and MaxPool2d define it.
inline constexpr Module pool{
    .name = "pool",
    .stage = Module::Stage::after_activation,
    .fits = [](const Network&, const Layer& it) { return it.conv && it.conv->pool.area() > 1; },
    .apply = apply_pool,
    .describe = describe_pool};

}  // namespace nnrun::modules
