#pragma once

#include <string>

namespace nnrun {

/// Each installed plugin with its devices, or with the reason why it can't run.
std::string backends_text();

}  // namespace nnrun
