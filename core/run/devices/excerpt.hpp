#pragma once

#include <optional>

#include "train/plan.hpp"

namespace nnrun::bench {

/// A job with the same steps on its first few batches of rows, which is quicker to bring onto a
/// device. There is none where that would save little, or where a step needs all the rows.
std::optional<SessionPlan> excerpt_of(const SessionPlan& session);

}  // namespace nnrun::bench
