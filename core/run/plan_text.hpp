#pragma once

#include <vector>

#include "report/facts.hpp"
#include "runtime/device.hpp"
#include "train/plan.hpp"

namespace nnrun {

/// The data, the network, the method, the device, and every default that was chosen.
std::vector<Fact> describe(const Plan& plan, const Device& device);

}  // namespace nnrun
