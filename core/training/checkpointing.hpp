#pragma once

#include <filesystem>
#include <optional>

#include "store/checkpoint.hpp"
#include "training/ensemble/ensemble.hpp"

namespace nnrun {

/// Everything that must stay as it is for a resumed run to equal an unbroken one.
Premises premises_of(const Ensemble& ensemble);

/// That of the folder's latest run, or none if it ended before its first. Throws InputError if it
/// is damaged or gone.
std::optional<Checkpoint> latest_checkpoint(const std::filesystem::path& folder);

/// The schedule's length at the run's first start, as an option for the job that resumes it; none
/// if the schedule has no end.
std::optional<Override> first_schedule(const Checkpoint& checkpoint);

/// Throws an InputError that names what has changed, unless the run may go on from the checkpoint.
void require_resumable(const Ensemble& ensemble, const Checkpoint& checkpoint);

}  // namespace nnrun
