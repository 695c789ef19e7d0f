#pragma once

#include "config/portfolio.hpp"

namespace nnrun {

/// For a job that `has_window`, and leaves its network open.
Recipes recipes_for_a_window(const Job& job, const Dataset& data);

}  // namespace nnrun
