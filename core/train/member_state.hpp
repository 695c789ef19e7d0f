#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "ir/program.hpp"
#include "train/history.hpp"

namespace nnrun {

struct StoredTensor {
  Type type = Type::f64;  ///< f32 or f64
  std::vector<int64_t> shape;
  std::vector<double> values;

  void serialize(auto& archive) { archive(type, shape, values); }
};

namespace stop {
inline constexpr const char* epochs = "epochs";
inline constexpr const char* patience = "patience";
inline constexpr const char* diverged = "diverged";
}  // namespace stop

/// One network of a run between two steps: all that it needs to go on, on any device.
struct MemberState {
  History history;
  /// Those on the device that outlast an epoch. None before the first. Once it has diverged, only
  /// the weights of its `kept_epoch`, if that was sound.
  std::map<std::string, StoredTensor> arrays;
  std::vector<double> scalars;  ///< Its optimizer's, on the host
  /// Set once its optimizer can go no further or needn't, to the key that says so, such as "goal".
  std::string optimizer_stop;
  /// Set once it has diverged: "in epoch 3: the training loss is not finite".
  std::string divergence;
  int64_t steps_done = 0;  ///< Of the epoch after its history's last

  bool can_go_on() const { return optimizer_stop.empty() && divergence.empty(); }
  /// Whether it diverged without a sound epoch, and so gives no model.
  bool is_lost() const { return !divergence.empty() && arrays.empty(); }
  /// The epoch whose weights are its model, from 1. After a divergence, the last won't do.
  int64_t kept_epoch() const {
    return divergence.empty() ? history.best_epoch() : history.lowest_epoch();
  }
  /// The record of that epoch, if any has run.
  std::optional<EpochRecord> kept() const {
    if (history.epochs() == 0) return std::nullopt;
    return history.records()[kept_epoch() - 1];
  }
};

inline int64_t most_epochs(std::span<const MemberState> members) {
  int64_t most = 0;
  for (const MemberState& member : members) most = std::max(most, member.history.epochs());
  return most;
}

}  // namespace nnrun
