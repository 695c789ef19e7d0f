#pragma once

#include <optional>

#include "train/ensemble/run_plan.hpp"

namespace nnrun::bench {

/// A job with the same steps on its first few batches of rows, which is quicker to bring onto a
/// device. There is none where that would save little, or where a step needs all the rows.
std::optional<RunPlan> excerpt_of(const RunPlan& run_plan);

}  // namespace nnrun::bench
