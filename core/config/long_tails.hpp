#pragma once

#include <span>

#include "config/job.hpp"
#include "data/schema.hpp"

namespace nnrun {

/// For a job that names its network. The squared error would spend that on a few large targets, so
/// long tails get a deviance and the output "exp", unless a key has another plan. Returns what the
/// plan says of it, or nothing.
std::string choose_loss_for_long_tails(Job& job, const Schema& schema,
                                       std::span<const Limits> target_extremes);

}  // namespace nnrun
