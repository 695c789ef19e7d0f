#pragma once

#include <string>

#include "io/export/c/text.hpp"
#include "io/export/interface.hpp"

namespace nnrun::exporting {

/// One ensemble's share of the C files. Its functions' names end in a suffix of its own:
///   scale(in, x)                 the network's inputs, from a caller's
///   take(state, in, measured)    with steps: adds a row to the state
///   forward(member, x, y)        one member's outputs; with steps `x` is the state
///   prediction(x, out)               the ensemble's targets or probabilities
struct EnsembleCode {
  std::string fields;  ///< Of the state
  std::string tables;
  std::string functions;
};

/// `blanks` has the files' own, the suffix `$n`, and `$output`: where the ensemble's output `i`
/// lies among the model's. `fields` names those of the state.
EnsembleCode ensemble_code(const Ensemble& ensemble, const Interface& interface, Blanks blanks,
                           Identifiers& fields);

}  // namespace nnrun::exporting
