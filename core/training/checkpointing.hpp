#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "store/checkpoint.hpp"
#include "training/plan.hpp"
#include "training/workspace.hpp"

namespace nnrun {

/// Everything that must stay as it is for a resumed run to equal an unbroken one.
std::map<std::string, std::string> premises_of(const Plan& plan);

/// The schedule's length at the run's first start, as an option for the job that resumes it; none
/// if the schedule has no end.
std::optional<Override> first_schedule(const Checkpoint& checkpoint);

/// Throws an InputError that names what has changed, unless `plan` may go on from the checkpoint.
void require_resumable(const Plan& plan, const Checkpoint& checkpoint);

Checkpoint take_checkpoint(const Plan& plan, const Workspace& workspace,
                           std::span<const std::string> arrays, const History& history);
void restore_arrays(const Checkpoint& checkpoint, const Workspace& workspace,
                    std::span<const std::string> arrays);

}  // namespace nnrun
