#pragma once

#include <span>

#include "runtime/device.hpp"
#include "train/ensemble/run_plan.hpp"

namespace nnrun {

/// Throws SystemError unless the job fits these devices and the host, from its first step to its
/// last file. A resumed run already holds its members' states.
void require_room(const RunPlan& run_plan, std::span<const Device> devices, bool is_resumed);

}  // namespace nnrun
