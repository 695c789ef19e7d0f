#pragma once

#include <vector>

#include "base/facts.hpp"
#include "config/resolve.hpp"
#include "runtime/device.hpp"
#include "train/plan.hpp"

namespace nnrun {

/// The data, the network, the method, the device, and every default that was chosen. Unless the
/// process `is_alone`, a whole step needn't fit it, and its memory isn't measured.
std::vector<Fact> describe(const Plan& plan, const ResolvedJob& resolved, const Device& device,
                           bool is_alone);

}  // namespace nnrun
