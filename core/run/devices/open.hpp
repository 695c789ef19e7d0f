#pragma once

#include <span>

#include "config/job.hpp"
#include "runtime/device.hpp"
#include "runtime/parallel/processes.hpp"
#include "train/plan.hpp"

namespace nnrun {

/// The first of the listed devices. Throws SystemError, with the reason, if it can't run. Here and
/// in `open_devices`, a name that is still "auto" means cpu.
Device open_device(const BackendSettings& backend);

/// Those that this process trains on. Unless they are listed, the processes on a machine take its
/// devices in turn. Unless threads are given, the devices share its cores.
std::vector<Device> open_devices(const BackendSettings& backend, const Processes& processes);
/// The host threads that each of those computes on.
int64_t threads_of_each(const BackendSettings& backend, const Processes& processes);

/// Lowers the plans' `memory_limit`, by which slabs and chunks are cut, to suit the smallest
/// device.
void fit_plans_to(std::span<const Device> devices, std::span<Plan> plans);
/// Lowers it to the least of all processes, which call this together: ranks that share rows must
/// cut them alike.
void agree_on_memory_limit(std::span<Plan> plans, const Processes& processes);

}  // namespace nnrun
