#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/pace.hpp"
#include "base/stopwatch.hpp"
#include "train/model_batch.hpp"
#include "train/observer.hpp"

namespace nnrun {

/// Overrules the job on whether a member runs another epoch; `job_ends` is what the job says. It
/// may be asked more than once.
using GoOn = std::function<bool(size_t member, const History& history, bool job_ends)>;

/// Takes a session's members through their epochs on one device, a model batch at a time. Who
/// shares a model batch changes no bit. It prints and writes nothing.
class EpochLoop {
 public:
  /// Without `states` all start afresh. The plan outlives it. The first model batch is prepared
  /// here. With a link, the loops of all its ranks have the same members and share their rows.
  EpochLoop(const SessionPlan& session, Device device, std::vector<MemberState> states = {},
            GoOn go_on = {}, std::shared_ptr<DeviceLink> link = {});

  /// Runs one epoch of some members, or nothing once all have ended. Throws DivergenceError once
  /// all of one target are lost.
  std::optional<Progress> run_epoch();
  /// The same, but of a long epoch only a slice, and then it has no progress to tell. It stays
  /// within the round.
  std::optional<Progress> run_slice() { return advance(true); }
  const Round& round() const { return round_; }
  void begin(Round round) { round_ = std::move(round); }

  /// The arrays of those in training are as `park` last left them.
  std::span<const MemberState> states() const { return states_; }
  void park();
  /// Whether the round has.
  bool has_ended() const;
  /// The key that ended a member, or "" while its job has more epochs for it.
  std::string stop_of(size_t member) const;
  /// Those of its kept epoch, once it has ended.
  std::vector<double> weights_of(size_t member) const;
  /// Gives it up, for what shows only after its last epoch. Throws as `run_epoch` does.
  void mark_diverged(size_t member, std::string divergence);
  /// Lets `update` change the states of members that train elsewhere. Throws as `run_epoch` does.
  void adopt(const std::function<void(std::span<MemberState>)>& update);

  /// Once all have ended: an evaluator that runs one of a plan's members at a time, valid until
  /// the next call. The plan's network and data outlive it.
  const Evaluator& evaluator_for(const Plan& plan);
  /// Gives its memory back.
  void release_evaluator();
  const Device& device() const { return device_; }
  /// Whether any model batch so far had its data streamed.
  bool has_streamed() const { return has_streamed_; }
  int64_t steps_run() const { return steps_run_; }

  /// For a step of all members, from each model batch's epochs after its first; none without any.
  std::optional<double> seconds_per_step() const { return times_.mean_seconds_per_step(); }
  std::optional<Pace> usual_pace() const { return times_.usual(); }
  /// Keeps what `work` takes out of `seconds_per_step`.
  void off_the_clock(const std::function<void()>& work);

 private:
  std::optional<Progress> advance(bool may_pause);
  bool wants_more(size_t member) const;
  std::vector<size_t> next_wave() const;
  void form_model_batch(std::span<const size_t> members);
  bool is_wasteful(size_t in_training) const;
  void account_for(const ModelBatch::Slice& last);
  void require_survivor(std::string_view target) const;
  Progress progress_of(const ModelBatch::Slice& last) const;

  const SessionPlan& session_;
  Device device_;
  std::vector<MemberState> states_;
  Round round_;
  GoOn go_on_;
  std::shared_ptr<DeviceLink> link_;
  std::unique_ptr<ModelBatch> model_batch_;
  std::optional<Workspace> scoring_workspace_;
  std::optional<Evaluator> scoring_evaluator_;

  struct ModelBatchClock {
    Stopwatch since_epoch;
    double running = 0;              ///< In the slices of the epoch in hand
    std::optional<double> to_start;  ///< Preparing it, and its first epoch
    double wasted = 0;               ///< On slots without a member in training
  } clock_;
  PaceLog times_;
  int64_t steps_run_ = 0;
  bool has_streamed_ = false;
};

}  // namespace nnrun
