#pragma once

#include <vector>

#include "base/facts.hpp"
#include "config/run_plan.hpp"
#include "runtime/device.hpp"

namespace nnrun {

/// The facts of its plans, with a target's name before those that not all share.
std::vector<Fact> describe(const RunPlan& run_plan, const Device& device, bool is_alone);

}  // namespace nnrun
