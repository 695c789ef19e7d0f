#pragma once

#include <string>
#include <vector>

#include "run/devices/survey.hpp"

namespace nnrun {

/// Each installed plugin with its devices, or with the reason why it can't run.
std::string backends_text(const std::vector<SurveyedPlugin>& plugins);

}  // namespace nnrun
