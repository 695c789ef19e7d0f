#pragma once

#include <string>
#include <vector>

namespace nnrun {

/// What the user should hear about the data, a complete line each.
struct Remarks {
  std::vector<std::string> notes;     ///< How the files were understood
  std::vector<std::string> warnings;  ///< What was left out, or looks like a mistake
};

}  // namespace nnrun
