#pragma once

#include <optional>
#include <tuple>

#include "train/member_state.hpp"

namespace nnrun {

/// What has become of a member, for a rank that knows its first epochs.
class StateUpdate {
 public:
  StateUpdate() = default;
  StateUpdate(const MemberState& state, int64_t known_epochs, bool with_arrays);

  void apply_to(MemberState& state) &&;
  void serialize(auto& archive) { archive(records_, optimizer_stop_, divergence_, arrays_); }

 private:
  std::vector<EpochRecord> records_;
  std::string optimizer_stop_, divergence_;
  /// With the steps done and the scalars that belong to them.
  std::optional<std::tuple<decltype(MemberState::arrays), int64_t, std::vector<double>>> arrays_;
};

}  // namespace nnrun
