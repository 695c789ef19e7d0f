#include "train/state_sync.hpp"

namespace nnrun {

StateUpdate::StateUpdate(const MemberState& state, int64_t known_epochs, bool with_arrays)
    : records_(state.history.records().begin() + known_epochs, state.history.records().end()),
      optimizer_stop_(state.optimizer_stop),
      divergence_(state.divergence) {
  if (with_arrays) arrays_.emplace(state.arrays, state.steps_done, state.scalars);
}

void StateUpdate::apply_to(MemberState& state) && {
  for (const EpochRecord& record : records_) state.history.add(record);
  state.optimizer_stop = std::move(optimizer_stop_);
  state.divergence = std::move(divergence_);
  if (arrays_) std::tie(state.arrays, state.steps_done, state.scalars) = std::move(*arrays_);
}

}  // namespace nnrun
