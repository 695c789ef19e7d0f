#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/stopwatch.hpp"
#include "run/run_record.hpp"
#include "train/member_state.hpp"

namespace nnrun {

/// Writes a run's checkpoints. Between them it keeps a snapshot in memory, for a stop that can't
/// wait for the device.
class RunSaver {
 public:
  /// `states` are those that the run starts from. The ensemble outlives it.
  RunSaver(const RunPlan& run_plan, RunRecord record, std::filesystem::path file,
           std::span<const MemberState> states);

  /// Whether it is time for a checkpoint or a snapshot.
  /// It is asked at each pause, and so learns how long the device goes without one.
  bool is_due();
  /// Takes whichever is due. `seconds_parking` is what it took to bring the states up to date.
  void save(std::span<const MemberState> states, double seconds_parking);
  void write_checkpoint(std::span<const MemberState> states);
  /// Makes the latest snapshot the checkpoint, and returns its states, without their arrays.
  std::span<const MemberState> write_snapshot();

 private:
  bool is_checkpoint_due(double now) const;
  void take_snapshot(std::span<const MemberState> states);
  void take_outlines(std::span<const MemberState> states);

  const RunPlan& run_plan_;
  RunRecord record_;
  std::filesystem::path file_;
  std::string snapshot_;  ///< Empty while the file is as recent
  std::vector<MemberState> outlines_;
  Stopwatch clock_;
  double last_checkpoint_ = 0, last_snapshot_ = 0, last_pause_ = 0;  ///< By that clock
  double seconds_of_a_snapshot_;
};

}  // namespace nnrun
