#pragma once

#include "config/job.hpp"
#include "data/dataset.hpp"
#include "nn/network.hpp"

// From a job's keys to its network. Whatever is wrong is refused at its line.
namespace nnrun {

/// Checks all that needs no data, and chooses the warm-up. Returns what the targets are scaled to.
TargetRanges settle_wiring(Job& job);

Network settle_network(Job& job, const Dataset& data);

}  // namespace nnrun
