#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"
#include "data/settings.hpp"

namespace nnrun {

/// What the user should hear about the data, a complete line each.
struct Diagnostics {
  std::vector<std::string> notes;     ///< How the files were understood
  std::vector<std::string> warnings;  ///< What was left out, or looks like a mistake
  /// The notes on where the data isn't taken as it is written.
  std::vector<std::string> repairs;

  void repair(const std::string& text) {
    notes.push_back(text);
    repairs.push_back(text);
  }
  void append(const Diagnostics& more) {
    for (const auto list : {&Diagnostics::notes, &Diagnostics::warnings, &Diagnostics::repairs})
      (this->*list).insert((this->*list).end(), (more.*list).begin(), (more.*list).end());
  }
};

/// Stops at data that can be read in two ways. `question` names the key that settles it. A run of
/// format 1 has been trained on one of them, and can't be given the key.
inline void ask(const std::string& question, const DataSettings& settings,
                Diagnostics& diagnostics) {
  if (!settings.is_format1) throw InputError("{}", question);
  diagnostics.warnings.push_back(question);
}

}  // namespace nnrun
