#pragma once

#include "backend/device.hpp"
#include "job/job.hpp"

namespace nnrun {

/// The first of the listed devices. Throws SystemError, with the reason, if it can't run. Here and
/// in `open_devices`, a name that is still "auto" means cpu.
Device open_device(const BackendSettings& backend);

/// Those that this process trains on. Unless they are listed, the processes on a machine take its
/// devices in turn. Unless threads are given, the devices share its cores.
std::vector<Device> open_devices(const BackendSettings& backend);
/// The host threads that each of those computes on.
int64_t threads_of_each(const BackendSettings& backend);

}  // namespace nnrun
