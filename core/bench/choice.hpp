#pragma once

#include "run/run.hpp"

namespace nnrun::bench {

/// What `backend.name = "auto"` stands for: the device that should end the job first, its start
/// included. docs/choosing-a-device.md has the rules. Throws SystemError if none can take the job.
BackendChoice choose_backend(const RunPlan& run_plan, int64_t epochs_done, Console& console);

}  // namespace nnrun::bench
