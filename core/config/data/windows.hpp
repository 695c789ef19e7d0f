#pragma once

#include <vector>

#include "config/job.hpp"
#include "data/dataset.hpp"

namespace nnrun {

/// The training sequences in pieces of `train.window` steps. The last piece ends where its
/// sequence does, so no row is left over. `choose`s `train.stride`.
std::vector<Sequence> cut_into_windows(const std::vector<Sequence>& sequences, Job& job,
                                       Diagnostics& diagnostics);

/// Refuses a split in which no target is left to score after the warm-up, and warns of sequences
/// that end within it.
void require_scored_steps(Dataset& dataset, const Job& job);

}  // namespace nnrun
