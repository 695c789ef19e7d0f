#pragma once

#include "nn/module.hpp"

namespace nnrun::modules {

/// The weight has Keras's axes: the kernel's, the input's channels, and the filters.
inline std::vector<Parameter> conv_parameters(const Layer& layer) {
  const Size2d kernel = layer.conv->window.kernel;
  std::vector<int64_t> shape{kernel.width, layer.reads.channels, layer.size};
  if (layer.conv->is_2d) shape.insert(shape.begin(), kernel.height);
  return {{.name = "weight",
           .rows = kernel.area() * layer.reads.channels,
           .columns = layer.size,
           .shape = shape},
          {.name = "bias", .role = Parameter::Role::bias, .columns = layer.size}};
}

/// One step of a sequence, by the same chain of fma as `convolve`.
inline Value convolve_step(const LayerScope& scope, Value x, const Window& window) {
  Value total = scope.tensor("bias");
  int64_t row = 0;
  for (const Value& taps : scope.history(x, window.kernel.width, window.dilation.width, true)) {
    total = add_matmul(total, taps, scope.rows(scope.find("weight"), row, taps.width()));
    row += taps.width();
  }
  return total;
}

inline Value apply_conv(const LayerScope& scope, Value x) {
  const Convolution& it = *scope.layer().conv;
  if (scope.is_one_step()) return convolve_step(scope, x, it.window);
  const Value weight = scope.tensor("weight"), bias = scope.tensor("bias");
  return convolve(x, weight, bias, it.window, it.zeros_before(), it.zeros_after());
}

inline std::vector<std::string> describe_conv(const Layer& layer) {
  const Convolution& it = *layer.conv;
  const auto& [kernel, stride, dilation] = it.window;
  std::vector texts{"conv " + it.text_of(kernel) + " " + std::string(name_of(it.padding))};
  if (stride != Size2d{}) texts.push_back("stride " + it.text_of(stride));
  if (dilation != Size2d{}) texts.push_back("dilation " + it.text_of(dilation));
  return texts;
}

/// Convolution as torch.nn.Conv1d and Conv2d define it.
inline constexpr Module conv{
    .name = "conv",
    .stage = Module::Stage::before_activation,
    .fits = [](const Network&, const Layer& layer) { return layer.conv.has_value(); },
    .apply = apply_conv,
    .parameters = conv_parameters,
    .describe = describe_conv};

}  // namespace nnrun::modules
