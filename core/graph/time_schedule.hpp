#pragma once

#include <span>
#include <vector>

#include "graph/reverse.hpp"

namespace nnrun {

/// When a node of a step's graph is computed, and whether it is kept.
struct NodeSchedule {
  bool before = false;  ///< Once, since it is the same at every step
  bool forward = false;
  bool backward = false;  ///< With `forward`, it is computed again
  bool is_kept = false;   ///< It has a history: a row for each step
  int64_t margin = 0;     ///< The rows of zeros before the first step, which delays read
};

/// For each node. Only what an output, a delay, the backward pass or a gradient needs is kept, and
/// the backward pass computes again what is cheap to get from that. Without a backward pass,
/// `derivatives` is null.
std::vector<NodeSchedule> schedule_steps(std::span<const Value> outputs,
                                         const StepDerivatives* derivatives);

}  // namespace nnrun
