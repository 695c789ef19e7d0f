#pragma once

#include <string>
#include <vector>

#include "runtime/device.hpp"

namespace nnrun::conformance {

/// Runs tiny programs in the real type `type`, in this process and in one prepare, and holds them
/// against answers that need no other plugin. Returns a sentence for each that differed. Throws
/// SystemError where the device refuses or fails.
std::vector<std::string> check_known_answers(const Device& device, Type type);

}  // namespace nnrun::conformance
