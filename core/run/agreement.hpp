#pragma once

#include <span>

#include "store/member_state.hpp"
#include "train/ensemble/ensemble.hpp"

namespace nnrun {

/// Throws an InputError that names what differs, in every process, unless all have the same job and
/// data, and start from the same states.
void require_agreement(const Ensemble& ensemble, std::span<const MemberState> states);

}  // namespace nnrun
