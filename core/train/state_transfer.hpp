#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "train/member_state.hpp"
#include "train/plan.hpp"
#include "train/trainer.hpp"

namespace nnrun {

/// One of a state's arrays. Throws InputError if it is absent, or of another type or size.
const std::vector<double>& stored_values(const MemberState& state, const std::string& name,
                                         Type type, int64_t count);

/// Moves members' states between the host and their slots in a workspace.
class StateTransfer {
 public:
  /// All three outlive it.
  StateTransfer(const Plan& plan, const Workspace& workspace, Trainer& trainer);

  /// Throws InputError if the state doesn't fit the plan.
  void load(int64_t slot, MemberState& state);
  void park(int64_t slot, MemberState& state) const;
  /// From now on the slot's `array::best_weights` are those of its lowest epoch.
  void note_best(int64_t slot) { has_best_[slot] = true; }
  /// Before an epoch inside which members may be parked.
  void hold_last_weights();

 private:
  const Plan& plan_;
  const Workspace& workspace_;
  Trainer& trainer_;
  std::vector<std::string> names_;
  std::vector<bool> has_best_;
  std::vector<std::byte> last_weights_;  ///< Of all slots
};

}  // namespace nnrun
