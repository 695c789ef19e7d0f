#pragma once

#include <cstdint>

// What the environment says about how this process was started.
namespace nnrun {

/// How many processes are meant to work as one, this among them. Only training joins those that
/// srun or a launched script started. Throws SystemError where they have no way to meet.
uint32_t launched_processes(bool trains);

}  // namespace nnrun
