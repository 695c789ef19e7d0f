#include "train/state_transfer.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "ir/reals.hpp"

namespace nnrun {

static void require(bool fits, std::string_view what) {
  if (!fits) throw InputError("can't resume: the checkpoint has no {} that fit this job", what);
}

const std::vector<double>& stored_values(const MemberState& state, const std::string& name,
                                         Type type, int64_t count) {
  const auto it = state.arrays.find(name);
  require(
      it != state.arrays.end() && it->second.type == type && std::ssize(it->second.values) == count,
      name);
  return it->second.values;
}

StateTransfer::StateTransfer(const Plan& plan, const Workspace& workspace, Trainer& trainer)
    : plan_(plan),
      workspace_(workspace),
      trainer_(trainer),
      names_(trainer.state()),
      has_best_(workspace.members()) {
  names_.insert(names_.end(), {array::weights, array::best_weights});
}

void StateTransfer::load(int64_t slot, MemberState& state) {
  if (state.history.epochs() == 0 && state.steps_done == 0) return;
  const auto restore = [&](const std::string& name, int64_t count) {
    const Array& array = workspace_[name];
    array.write(stored_values(state, name, array.type, count),
                slot * (array.size() / workspace_.members()));
  };
  // Without validation rows, nnrun 0.1.0 kept none.
  has_best_[slot] =
      state.arrays.contains(array::best_weights) || (plan_.validates && state.history.epochs() > 0);
  for (const std::string& name : names_) {
    if (name != array::best_weights || has_best_[slot])
      restore(name, workspace_[name].size() / workspace_.members());
  }
  if (state.steps_done > 0) {
    require(state.steps_done < trainer_.steps_per_epoch(), "steps");
    restore(array::step_losses, state.steps_done);
    require(plan_.validates || state.arrays.contains(array::last_weights), array::last_weights);
  }
  const std::span<double> scalars = trainer_.scalars(slot);
  require(scalars.size() == state.scalars.size(), "scalars");
  std::ranges::copy(state.scalars, scalars.begin());
}

void StateTransfer::park(int64_t slot, MemberState& state) const {
  const auto store = [&](const std::string& name, int64_t count) {
    const Array& array = workspace_[name];
    state.arrays.erase(name);  // So that two are never held.
    state.arrays[name] = {
        array.type, {count}, array.read(slot * (array.size() / workspace_.members()), count)};
  };
  for (const std::string& name : names_) {
    if (name != array::best_weights || has_best_[slot])
      store(name, workspace_[name].size() / workspace_.members());
  }
  const std::span<const double> scalars = trainer_.scalars(slot);
  state.scalars.assign(scalars.begin(), scalars.end());
  if (state.steps_done == 0) return;
  store(array::step_losses, state.steps_done);
  // One that joined inside this epoch has brought its own.
  if (plan_.validates || state.arrays.contains(array::last_weights)) return;
  const size_t bytes = last_weights_.size() / workspace_.members();
  state.arrays[array::last_weights] = {
      plan_.type,
      {plan_.network.flat_size()},
      decode_reals(plan_.type, std::span(last_weights_).subspan(slot * bytes, bytes))};
}

void StateTransfer::hold_last_weights() {
  if (plan_.validates) return;
  const Memory& weights = workspace_[array::weights].memory;
  last_weights_.resize(weights.bytes());
  weights.read_bytes(last_weights_);
}

}  // namespace nnrun
