#pragma once

#include <span>
#include <string>
#include <vector>

#include "optim/tensor_update.hpp"

namespace nnrun {

/// Of a first-order method.
struct UpdateSettings {
  double momentum = 0, beta1 = 0, beta2 = 0, epsilon = 0, weight_decay = 0;
  double clip_norm = 0;  ///< 0 is off

  bool operator==(const UpdateSettings&) const = default;
};

/// The terms that a program has instructions for. One whose setting is 0 has none.
struct UpdateTerms {
  bool momentum = false, weight_decay = false, clipping = false;

  bool operator==(const UpdateTerms&) const = default;
};

/// A first-order method: what a step does to each weight, given its gradient.
struct UpdateRule {
  /// The names of the values that it keeps for each weight. They start at 0.
  std::vector<std::string> (*moments)(UpdateTerms terms);
  /// How many numbers the host computes for each step.
  size_t scalar_count;
  /// `step` counts from 1, through all epochs.
  void (*compute_scalars)(const UpdateSettings& settings, int64_t step, double learning_rate,
                          std::span<double> out);
  void (*write)(TensorUpdate update, UpdateTerms terms);
  bool has_betas = false;  ///< In place of `momentum`
};

}  // namespace nnrun
