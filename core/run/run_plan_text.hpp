#pragma once

#include <vector>

#include "report/facts.hpp"
#include "runtime/device.hpp"
#include "train/ensemble/run_plan.hpp"

namespace nnrun {

/// The facts of its plans, with a target's name before those that not all share.
std::vector<Fact> describe(const RunPlan& run_plan, const Device& device);

}  // namespace nnrun
