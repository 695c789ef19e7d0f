#pragma once

#include <vector>

#include "report/facts.hpp"
#include "runtime/device.hpp"
#include "train/ensemble/ensemble.hpp"

namespace nnrun {

/// The facts of its plans, with a target's name before those that not all share.
std::vector<Fact> describe(const Ensemble& ensemble, const Device& device);

}  // namespace nnrun
