#pragma once

#include <string>

#include "checking/compare.hpp"
#include "checking/verify.hpp"

namespace nnrun::checking {

/// Indented lines. The names are those of the two devices.
std::string finding_text(const Finding& finding, const std::string& baseline,
                         const std::string& suspect);

std::string report_text(const Comparison& comparison);
std::string report_text(const Verification& verification);

/// "identical", "different", or in fast math "apart".
std::string verdict_name(const Comparison& comparison);
/// "identical", "changed data"...
std::string verdict_name(const Verification& verification);

}  // namespace nnrun::checking
