#pragma once

#include "gpu/passes/passes.hpp"

namespace nnrun::gpu {

/// The cost model's time for a run of dense layers, once `fuse` has made their plan.
double plan_time(const Lowering& lowering);

}  // namespace nnrun::gpu
