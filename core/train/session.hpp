#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "train/model.hpp"
#include "train/rank_loop.hpp"

namespace nnrun {

/// Trains some networks on some devices. It opens no file, prints nothing and keeps no global
/// state, so any number may run at once. A `Device` and its copies serve one session at a time,
/// and are refused to another while that lives; to share the hardware, each opens its own.
///
///     const SessionPlan plan({spec, other_spec});
///     Session session(plan, {device});
///     session.run(observer);
///     const Ensemble model = session.model_of(0);
class Session {
 public:
  /// The plan outlives it. Without `states`, all members start afresh. Each of the `processes`
  /// makes a session with its own devices, and the first one's learns what all members do.
  Session(const SessionPlan& plan, std::vector<Device> devices,
          std::vector<MemberState> states = {}, const Processes& processes = alone)
      : plan_(plan),
        devices_(std::move(devices)),
        states_(std::move(states)),
        processes_(processes) {
    for (const Device& device : devices_) claims_.push_back(device.claim());
  }

  /// Trains until all members have ended, or returns false soon after a stop is requested. A new
  /// session can then go on from the states. Call it once. Throws DivergenceError.
  bool run(Observer& observer, const std::stop_token& stop = {});

  /// The first device's, from `Observer::begin_training` on.
  RankLoop& first_rank() { return *first_rank_; }
  EpochLoop& loop() { return first_rank_->loop(); }

  /// A member alone, with the weights of its kept epoch. Throws DivergenceError if it is lost.
  Ensemble model_of(size_t member);

 private:
  const SessionPlan& plan_;
  std::vector<Device> devices_;
  std::vector<std::shared_ptr<void>> claims_;
  std::vector<MemberState> states_;
  const Processes& processes_;
  std::unique_ptr<RankLoop> first_rank_;
};

}  // namespace nnrun
