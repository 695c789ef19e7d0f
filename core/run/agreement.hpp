#pragma once

#include <span>

#include "store/member_state.hpp"
#include "train/ensemble/run_plan.hpp"

namespace nnrun {

/// Throws an InputError that names what differs, in every process, unless all have the same job and
/// data, and start from the same states.
void require_agreement(const RunPlan& run_plan, std::span<const MemberState> states);

}  // namespace nnrun
