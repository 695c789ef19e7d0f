#pragma once

#include <string>
#include <vector>

#include "config/job.hpp"

// The keys that set the families of optimizers apart.
namespace nnrun {

/// The keys that only an optimizer that steps through batches can use, `train.batch` aside.
std::vector<SettingBase*> minibatch_keys(Job& job);
/// `train.mu` and its kin.
std::vector<SettingBase*> damping_keys(Job& job);
/// `train.goal` and `train.min_gradient`.
std::vector<SettingBase*> target_keys(Job& job);

/// For the job's `train.optimizer`: chooses its defaults, and rules out the keys that it has no use
/// for. The data has not been rounded to a precision yet.
const Optimizer& settle_optimizer(Job& job);

/// Refuses what Levenberg-Marquardt can't train, before any memory is allocated.
void check_least_squares(const Job& job, const Network& network, Task task);

inline constexpr const char* lighter_optimizers =
    "Use lbfgs, scg or adam, whose memory grows only in step with the weights";

}  // namespace nnrun
