#pragma once

#include <span>

#include "nn/layer.hpp"

namespace nnrun {

/// What a network's convolutions slide along.
enum class ConvAxis { none, taps, steps, image };

/// The convolutional layers, which lead a network and each read the one before.
struct ConvStack {
  ConvAxis axis = ConvAxis::none;
  size_t depth = 0;
  StepGrid steps;  ///< What they leave of a sequence

  bool is_along_steps() const { return axis == ConvAxis::steps; }
};

/// Checks how the convolutions are wired, and sets their `Layer::reads` and `Layer::grid`. The
/// layers are `in_order_of_use`. Throws NetworkError.
ConvStack stack_convolutions(std::span<const Input> inputs, std::span<Layer> layers);

}  // namespace nnrun
