#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "job/job.hpp"
#include "optim/tensor_update.hpp"

namespace nnrun {

/// A first-order method: what a step does to each weight, given its gradient.
class UpdateRule {
 public:
  virtual ~UpdateRule() = default;

  /// The names of the values that it keeps for each weight. They start at 0.
  virtual std::vector<std::string> moments() const = 0;
  /// How many numbers the host computes for each step.
  virtual size_t scalar_count() const = 0;
  /// `step` counts from 1, through all epochs.
  virtual void compute_scalars(int64_t step, double learning_rate, std::span<double> out) const = 0;
  virtual void write(TensorUpdate update) const = 0;
};

/// Each also chooses its own defaults, and rules out the keys that it has no use for.
std::unique_ptr<UpdateRule> make_sgd(TrainSettings& train);
std::unique_ptr<UpdateRule> make_adam(TrainSettings& train);
std::unique_ptr<UpdateRule> make_adamw(TrainSettings& train);

}  // namespace nnrun
