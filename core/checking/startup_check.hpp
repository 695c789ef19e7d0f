#pragma once

#include "backend/device.hpp"
#include "report/console.hpp"
#include "training/plan.hpp"

// What a device must pass before it is trusted. Each throws SystemError with what differed, and
// remembers a pass.
namespace nnrun::checking {

/// Known answers, in exact math.
void check_arithmetic(const Device& device, Type type);

/// Known answers, and the plan's first step against the CPU's where that is cheap. In fast math,
/// only that step's loss, roughly.
void check_for_training(const Plan& plan, const Device& device, Console& console);

}  // namespace nnrun::checking
