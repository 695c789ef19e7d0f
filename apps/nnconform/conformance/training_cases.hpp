#pragma once

#include <string>

#include "runtime/device.hpp"

namespace nnrun::conformance {

/// Trains each of the suite's jobs, and returns what training_digests.inc should hold.
std::string training_digests(const Device& device);

}  // namespace nnrun::conformance
