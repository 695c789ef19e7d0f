#pragma once

#include <string>
#include <vector>

#include "job/job.hpp"

// The keys that set the families of optimizers apart.
namespace nnrun {

/// The keys that only an optimizer that steps through batches can use, `train.batch` aside.
std::vector<SettingBase*> minibatch_keys(Job& job);
/// `train.mu` and its kin.
std::vector<SettingBase*> damping_keys(Job& job);
/// `train.goal` and `train.min_gradient`.
std::vector<SettingBase*> target_keys(Job& job);

/// What holds for every optimizer that takes all examples at once.
void settle_full_batch(Job& job);
void rule_out_damping(Job& job);
void rule_out_targets(Job& job);

/// "goal" or "min_gradient" where that key ends training at this mean loss and norm of its
/// gradient; else empty.
std::string reached_target(const TrainSettings& train, double loss, double gradient_norm);

}  // namespace nnrun
