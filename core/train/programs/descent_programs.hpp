#pragma once

#include "ir/named_program.hpp"
#include "train/plan.hpp"

// The two programs of a `Descent`.

namespace nnrun::descent {

inline constexpr const char* gradient = "gradient";
inline constexpr const char* direction = "direction";

/// Measures the point a step along the direction, and keeps its weights and gradient.
NamedProgram trial_program(const Plan& plan, Share share);

/// Moves there if so told, measures the next direction, and writes the epoch's result.
NamedProgram accepting_program(const Plan& plan, Share share);

}  // namespace nnrun::descent
