#pragma once

#include <span>

#include "config/job.hpp"
#include "data/schema.hpp"

namespace nnrun {

/// Of standardized targets' standard deviations over their means, the least. 0 if one is ever
/// negative.
double least_variation(const Schema& schema, std::span<const Limits> target_extremes);
/// Null unless every target has a long tail that no input has too.
const char* loss_for_long_tails(const Schema& schema, std::span<const Limits> target_extremes);

/// For a job that names its network. The squared error would spend that on a few large targets, so
/// long tails get a deviance and the output "exp", unless a key has another plan. Returns what the
/// plan says of it, or nothing.
std::string choose_loss_for_long_tails(Job& job, const Schema& schema,
                                       std::span<const Limits> target_extremes);

}  // namespace nnrun
