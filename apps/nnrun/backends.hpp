#pragma once

#include <string>
#include <vector>

#include "checking/survey.hpp"

namespace nnrun {

/// Each installed plugin with its devices, or with the reason why it can't run.
std::string backends_text(const std::vector<checking::SurveyedPlugin>& plugins);

}  // namespace nnrun
