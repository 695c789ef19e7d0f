#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "train/plan.hpp"
#include "train/programs/epoch_result.hpp"

namespace nnrun {

/// A family of optimizers, as the epoch loop sees it. It changes `array::weights` in a workspace.
/// A member's results depend on its spec, weights, `state` and `scalars` alone, so it can move to
/// another trainer between epochs. One that has stopped or diverged harms no other.
class Trainer {
 public:
  virtual ~Trainer() = default;

  /// `epoch` counts from 0. Each member's result has its mean loss.
  virtual std::vector<EpochResult> run_epoch(int64_t epoch) = 0;
  /// Steps [first, end) of an epoch, and waits for them. The results count once its last has run.
  /// In between, `array::step_losses` is part of the state.
  virtual std::vector<EpochResult> run_slice(int64_t epoch, int64_t first, int64_t end) {
    return first < end ? run_epoch(epoch) : std::vector<EpochResult>();
  }
  virtual int64_t steps_per_epoch() const = 0;
  /// The arrays of reals, besides the weights, that a member's next epoch depends on.
  virtual std::vector<std::string> state() const = 0;
  /// What the host keeps for a member between epochs. Writing to it restores them.
  virtual std::span<double> scalars(int64_t /*member*/) { return {}; }
  /// The caller has no more use for this member's results, so no retry need wait for it.
  virtual void abandon(int64_t /*member*/) {}
};

/// The plan and the workspace outlive it.
std::unique_ptr<Trainer> make_trainer(const Plan& plan, Workspace& workspace);

/// All that its trainer runs.
std::vector<NamedProgram> training_programs(const Plan& plan, Share share = {});

}  // namespace nnrun
