#include "run/run_saver.hpp"

#include <algorithm>

#include "io/files.hpp"

namespace nnrun {
namespace {

/// Until one has been timed. It spares a short run of a large network its first.
double guessed_seconds_of_a_snapshot(const RunPlan& run_plan) {
  constexpr double seconds_per_weight = 4e-8, seconds_per_member = 1e-4;
  double seconds = 0;
  for (const Plan& plan : run_plan.plans) {
    seconds +=
        static_cast<double>(plan.size()) *
        (seconds_per_member + seconds_per_weight * static_cast<double>(plan.network.flat_size()));
  }
  return seconds;
}

}  // namespace

RunSaver::RunSaver(const RunPlan& run_plan, RunRecord record, std::filesystem::path file,
                   std::span<const MemberState> states)
    : run_plan_(run_plan),
      record_(std::move(record)),
      file_(std::move(file)),
      seconds_of_a_snapshot_(guessed_seconds_of_a_snapshot(run_plan)) {
  std::error_code absent;
  exists(file_, absent) ? take_outlines(states) : take_snapshot(states);
}

bool RunSaver::is_due() {
  constexpr double least_seconds_between = 0.25, seconds_without_a_pause = 0.6;
  const double now = clock_.seconds();
  // Where pauses are rare, a stop will most likely fall back on the snapshot.
  const bool is_needed = now - std::exchange(last_pause_, now) > seconds_without_a_pause;
  const double share_of_time = is_needed ? 0.02 : 0.002;
  return is_checkpoint_due(now) ||
         now - last_snapshot_ >=
             std::max(least_seconds_between, seconds_of_a_snapshot_ / share_of_time);
}

void RunSaver::save(std::span<const MemberState> states, double seconds_parking) {
  if (is_checkpoint_due(clock_.seconds())) return write_checkpoint(states);
  const Stopwatch encoding;
  take_snapshot(states);
  seconds_of_a_snapshot_ = seconds_parking + encoding.seconds();
}

void RunSaver::write_checkpoint(std::span<const MemberState> states) {
  take_snapshot(states);
  write_snapshot();
  last_checkpoint_ = last_pause_ = clock_.seconds();
}

std::span<const MemberState> RunSaver::write_snapshot() {
  if (!snapshot_.empty()) replace_file(file_, std::exchange(snapshot_, {}));
  return outlines_;
}

bool RunSaver::is_checkpoint_due(double now) const {
  return now - last_checkpoint_ >= *run_plan_.job.train.checkpoint_every;
}

void RunSaver::take_snapshot(std::span<const MemberState> states) {
  std::string().swap(snapshot_);  // So that two are never held.
  snapshot_ = encode_checkpoint(record_, states);
  take_outlines(states);
}

void RunSaver::take_outlines(std::span<const MemberState> states) {
  outlines_.clear();
  for (const MemberState& state : states) {
    MemberState& outline = outlines_.emplace_back(MemberState{
        .history = state.history, .divergence = state.divergence, .steps_done = state.steps_done});
    for (const auto& [name, array] : state.arrays) outline.arrays.try_emplace(name);
  }
  last_snapshot_ = last_pause_ = clock_.seconds();
}

}  // namespace nnrun
