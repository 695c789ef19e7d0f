#pragma once

#include <span>

#include "config/run_plan.hpp"
#include "runtime/parallel/processes.hpp"
#include "train/member_state.hpp"

namespace nnrun {

/// Throws an InputError that names what differs, in every process, unless all have the same job and
/// data, and start from the same states.
void require_agreement(const RunPlan& run_plan, std::span<const MemberState> states,
                       const Processes& processes);

}  // namespace nnrun
