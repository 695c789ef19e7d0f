#pragma once

#include "config/portfolio.hpp"

namespace nnrun {

/// Whether no target is ever much below 0, and one is mostly off: its standard deviation is at
/// least twice its mean.
bool has_rare_loads(const Dataset& data);

/// For a job that `has_window`, and leaves its network open.
Recipes recipes_for_a_window(const Job& job, const Dataset& data);

}  // namespace nnrun
