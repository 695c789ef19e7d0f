#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "training/epoch_result.hpp"

namespace nnrun {

/// A family of optimizers, as the epoch loop sees it. It changes `array::weights` in a workspace.
class Trainer {
 public:
  virtual ~Trainer() = default;

  /// `epoch` counts from 0. The result has the mean loss.
  virtual EpochResult run_epoch(int64_t epoch) = 0;
  virtual int64_t steps_per_epoch() const = 0;
  /// The arrays, besides the weights, that the next epoch depends on.
  virtual std::vector<std::string> state() const = 0;
};

}  // namespace nnrun
