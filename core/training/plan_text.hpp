#pragma once

#include <cstdint>
#include <vector>

#include "backend/device.hpp"
#include "report/facts.hpp"
#include "training/plan.hpp"

namespace nnrun {

/// The bytes that training takes on a device, if its backend keeps every value of every row.
uint64_t memory_needed(const Plan& plan);

/// The data, the network, the method, the device, and every default that was chosen.
std::vector<Fact> describe(const Plan& plan, const Device& device);

}  // namespace nnrun
