#pragma once

#include <string>

#include "compare/compare.hpp"
#include "compare/verify.hpp"

namespace nnrun::checking {

std::string report_text(const Comparison& comparison);
std::string report_text(const Verification& verification);

/// "identical", "different", or in fast math "apart".
std::string verdict_name(const Comparison& comparison);
/// "identical", "changed data"...
std::string verdict_name(const Verification& verification);

}  // namespace nnrun::checking
