#pragma once

#include "sdk/plan.hpp"

namespace nnrun::cpu {

/// Where a row group has a sequential loop, and right after it sums with a term for each iteration,
/// this cuts the loop into short stretches and lets the sums catch up after each. They then find
/// their terms in cache, and a history that only they read shrinks to one stretch.
void cut_loops_into_stretches(sdk::Plan& plan);

}  // namespace nnrun::cpu
