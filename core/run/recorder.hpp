#pragma once

#include <span>

#include "store/run_folder.hpp"
#include "train/parallel/shared_loop.hpp"

namespace nnrun {

/// Runs the first rank's loop to its end. All that a run writes to its folder is written here.
/// `facts` describe the run in its report. Throws DivergenceError, or an Error for a stop signal.
Summary run_and_record(const RunPlan& run_plan, std::span<const Fact> facts, SharedLoop& shared,
                       RunFolder& folder, Console& console);

}  // namespace nnrun
