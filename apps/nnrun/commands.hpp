#pragma once

#include "arguments.hpp"
#include "base/error.hpp"
#include "process/launch.hpp"

namespace nnrun {

/// Prints the results to standard output. Failures throw.
ExitCode run_command(const Arguments& arguments, Launch& launch);

}  // namespace nnrun
