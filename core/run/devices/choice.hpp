#pragma once

#include "config/run_plan.hpp"
#include "run/frontend.hpp"

namespace nnrun::bench {

struct BackendChoice {
  std::vector<Device> devices;  ///< Those that this process trains on
  std::string reason;           ///< For "auto"
};

/// Opens the job's devices. `backend.name = "auto"` stands for the one that should end the job
/// first, its start included. docs/choosing-a-device.md has the rules. Throws SystemError if none
/// can take the job.
BackendChoice choose_backend(const RunPlan& run_plan, int64_t epochs_done,
                             const Frontend& frontend);

}  // namespace nnrun::bench
