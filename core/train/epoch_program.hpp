#pragma once

#include "train/plan.hpp"
#include "train/workspace.hpp"

namespace nnrun {

/// The arrays that the host fills for an epoch's program.
namespace array {
/// i32, each epoch: the shuffle's key, then a dropout key for each layer.
inline constexpr const char* keys = "keys";
/// Each epoch, `scalars_per_step` for each step: 1 over its number of targets, then the rule's.
inline constexpr const char* scalars = "scalars";
/// Once, for each place in each batch: 0 where it only pads the last batch, else 1.
inline constexpr const char* is_real = "is_real";
/// Once, if `sample_weights_vary`: the `example_sample_weights`.
inline constexpr const char* sample_weights = "sample_weights";
/// i32, each epoch, with feedback: 1 while the loop is open.
inline constexpr const char* is_open = "is_open";
}  // namespace array

inline int64_t scalars_per_step(const Plan& plan) {
  return 1 + static_cast<int64_t>(plan.rule->scalar_count());
}

/// What a batch's mean divides by then depends on which rows it has, and is left to the device.
inline bool sample_weights_vary(const Plan& plan) {
  return !plan.data.train.weights.empty() || plan.data.train.missing_targets > 0 ||
         plan.network.takes_sequences();
}

/// One epoch of a first-order method: the shuffle, a ranged loop over the steps, and an EpochResult
/// with the sum of the rows' losses. Running its steps in several ranges changes nothing.
NamedProgram epoch_program(const Plan& plan, Share share = {});

/// Writes `array::is_open`, where there is feedback, for an epoch counted from 0.
void set_feedback_mode(const Plan& plan, const Workspace& workspace, int64_t epoch);

}  // namespace nnrun
