#pragma once

#include "backend/device.hpp"
#include "job/job.hpp"

namespace nnrun {

/// Replaces "auto" by a backend's name, and refuses a list of devices that a run can't use.
void settle_backend(BackendSettings& backend);

/// Throws SystemError, with the reason, if the settled backend can't run.
Device open_device(const BackendSettings& backend);

}  // namespace nnrun
