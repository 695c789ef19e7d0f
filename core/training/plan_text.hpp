#pragma once

#include <vector>

#include "backend/device.hpp"
#include "report/facts.hpp"
#include "training/plan.hpp"

namespace nnrun {

/// The data, the network, the method, the device, and every default that was chosen.
std::vector<Fact> describe(const Plan& plan, const Device& device);

}  // namespace nnrun
