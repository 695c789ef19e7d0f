#pragma once

#include "backend/device.hpp"
#include "job/job.hpp"

namespace nnrun {

/// Replaces "auto" by a backend's name.
void settle_backend(BackendSettings& backend);

/// The first of the listed devices. Throws SystemError, with the reason, if it can't run.
Device open_device(const BackendSettings& backend);

/// Those that this process trains on. Unless they are listed, the processes on a machine take its
/// devices in turn. Unless threads are given, the devices share its cores.
std::vector<Device> open_devices(const BackendSettings& backend);

}  // namespace nnrun
