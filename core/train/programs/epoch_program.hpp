#pragma once

#include "ir/named_program.hpp"
#include "train/plan.hpp"

namespace nnrun {

inline int64_t scalars_per_step(const Plan& plan) {
  return 1 + static_cast<int64_t>(plan.optimizer->rule->scalar_count);
}

/// One epoch of a first-order method: the shuffle, a ranged loop over the steps, and an EpochResult
/// with the sum of the rows' losses. Running its steps in several ranges changes nothing.
NamedProgram epoch_program(const Plan& plan, Share share = {});

/// Where a plan `has_long_sequences`, its epoch runs in many ranges, and needs these. The first
/// weighs the batches of `array::order`. Then each further bucket has one, whose ranged loop puts a
/// sequence's gradients into a slot, for the next step to take. For other plans there are none.
std::vector<NamedProgram> programs_for_long_sequences(const Plan& plan);

}  // namespace nnrun
