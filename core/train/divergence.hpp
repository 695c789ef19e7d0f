#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "train/member_state.hpp"
#include "train/spec.hpp"

// When a member has diverged, and what is left of it then.
namespace nnrun {

/// "in epoch 3: <what> not finite", for `MemberState::divergence`.
std::string divergence_text(int64_t epoch, std::string_view what);

/// For a member whose losses were finite to its end: what shows only in its parked arrays or its
/// whole history. Empty if nothing does.
std::string find_late_divergence(const Spec& spec, const MemberState& state);

/// Whether a diverged member's kept epoch is a model, given its mean loss on the training rows and
/// that of its first weights.
bool is_sound_epoch(const Spec& spec, double kept_loss, double untrained_loss);

/// Those of `members` that a mean takes. One that diverged joins only if it is as good as the
/// others, since it may have stopped long before them.
std::vector<size_t> fit_for_a_mean(std::vector<size_t> members,
                                   std::span<const MemberState> states);

/// What to try, as a sentence.
std::string divergence_hint(const Spec& spec);

}  // namespace nnrun
