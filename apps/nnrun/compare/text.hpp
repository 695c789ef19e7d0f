#pragma once

#include <string>

#include <vector>
#include "compare/compare.hpp"
#include "compare/verify.hpp"
#include "run/devices/survey.hpp"

namespace nnrun::checking {

std::string report_text(const Comparison& comparison);
std::string report_text(const Verification& verification);

/// "identical", "different", or in fast math "apart".
std::string verdict_name(const Comparison& comparison);
/// "identical", "changed data"...
std::string verdict_name(const Verification& verification);

/// Each installed plugin with its devices, or with the reason why it can't run.
std::string report_text(const std::vector<SurveyedPlugin>& plugins);

}  // namespace nnrun::checking
