#pragma once

#include "arguments.hpp"

namespace nnrun {

/// Prints the results to standard output. Failures throw.
void run_command(const Arguments& arguments);

}  // namespace nnrun
