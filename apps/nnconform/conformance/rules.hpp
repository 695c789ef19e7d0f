#pragma once

#include "run/check/trial.hpp"

namespace nnrun::conformance {

/// Which of the host's guarantees in nnrun/abi.h a trial breaks; empty if none. Beyond what
/// `validate` sees, it follows each element through the runs to find overlaps, races between
/// independent iterations, and reads of elements that are undefined.
std::string broken_rule(const Trial& trial);

}  // namespace nnrun::conformance
