#pragma once

#include <span>

#include "config/run_plan.hpp"
#include "runtime/device.hpp"
#include "runtime/parallel/processes.hpp"

namespace nnrun {

/// Throws SystemError unless the job fits these devices and the host, from its first step to its
/// last file. A resumed run already holds its members' states.
void require_room(const RunPlan& run_plan, std::span<const Device> devices, bool is_resumed,
                  const Processes& processes);

}  // namespace nnrun
