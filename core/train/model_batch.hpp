#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "train/evaluator.hpp"
#include "train/member_state.hpp"
#include "train/slicer.hpp"
#include "train/state_transfer.hpp"
#include "train/trainer.hpp"

namespace nnrun {

/// Whether a member that can go on is to run another epoch.
using WantsMore = std::function<bool(size_t member)>;

/// Members of one plan that train in one program on one device. Nothing freezes there: when a
/// member ends, the host parks its state, and its slot goes on computing what nobody reads.
class ModelBatch {
 public:
  /// `states` are those of the whole session, and outlive it. Whatever a device can refuse, it
  /// has refused by the end of this.
  ModelBatch(const SessionPlan& session, std::span<MemberState> states,
             std::span<const size_t> members, const Device& device,
             std::shared_ptr<DeviceLink> link);

  struct Slice {
    int64_t epoch = 0;  ///< From 1
    int64_t steps = 0;
    bool ends_epoch = false;
    std::vector<size_t> members;  ///< Those that have a record of the epoch
    double seconds_aside = 0;     ///< Validating, and parking those that ended
  };
  /// Trains the members that are furthest behind; the others join when it is their turn. It goes to
  /// the end of their epoch, or if it `may_pause` only so far as takes a moment. At that end it
  /// validates and records the epoch, and parks those that have ended.
  Slice run_slice(const WantsMore& wants_more, bool may_pause);
  /// Brings the states of the members in training up to date.
  void park();

  const Plan& plan() const { return plan_; }
  int64_t size() const { return std::ssize(slots_); }
  int64_t steps_per_epoch() const { return trainer_->steps_per_epoch(); }
  std::vector<size_t> members_in_training() const;
  bool has_ended() const;
  bool is_streamed() const { return is_streamed_; }
  /// Its weights are free to be replaced once all have ended.
  const Evaluator& evaluator() const { return evaluator_; }

 private:
  struct Slot {
    enum class Phase { waiting, training, ended };
    int64_t index;
    size_t member;
    MemberState& state;
    double validation_sample_weight;
    Phase phase = Phase::waiting;
  };

  /// Epochs done, and steps of the next.
  using Position = std::pair<int64_t, int64_t>;

  static Position position_of(const Slot& slot);
  Position next_position() const;
  /// Admits those whose turn has come. Returns the step at which the next of this epoch joins.
  int64_t admit(Position now);
  void end_epoch(Slice& slice, std::span<const EpochResult> results, const WantsMore& wants_more);
  void record(const Slot& slot, const EpochResult& result, std::optional<double> validation_loss);
  void keep_best(std::vector<double> is_best);
  void retire(const WantsMore& wants_more);
  void salvage(std::span<Slot* const> diverged);
  void keep_validation_outputs(std::span<Slot* const> ended);

  Plan plan_;
  bool is_streamed_, keeps_outputs_;
  Workspace workspace_;
  Evaluator evaluator_;  ///< First, so that streamed slabs fit into the buffers of its chunks
  std::unique_ptr<Trainer> trainer_;
  Slicer slicer_;
  std::vector<Slot> slots_;
  StateTransfer transfer_;
  Routine keep_best_;
  std::vector<double> is_best_;  ///< As the device has them
};

/// How many of `members` to train at a time, so that they fit the device in waves of equal size.
int64_t model_batch_size(const Plan& plan, const Device& device, int64_t members);

inline Plan first_wave(const Plan& plan, const Device& device) {
  return plan.first(model_batch_size(plan, device, plan.size()));
}

}  // namespace nnrun
