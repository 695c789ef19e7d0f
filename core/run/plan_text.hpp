#pragma once

#include <vector>

#include "base/facts.hpp"
#include "config/run_plan.hpp"
#include "runtime/device.hpp"

namespace nnrun {

/// The data, the network, the method, the device, and every default that was chosen, with a
/// target's name before what not all share. Unless the process `is_alone`, a whole step needn't fit
/// the device, and its memory isn't measured.
std::vector<Fact> describe(const RunPlan& run_plan, const Device& device, bool is_alone);

}  // namespace nnrun
