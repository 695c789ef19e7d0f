#include "config/system_keys.hpp"

#include <algorithm>
#include <set>

#include "train/system_record.hpp"

namespace nnrun {
namespace {

void settle_state_space_keys(Job& job) {
  ModelSettings& model = job.model;
  if (job.is_custom()) model.kind.refuse("a custom network says under [layers] what it is");
  if (!model.conv->empty()) model.conv.refuse("a state-space model has no convolutions");
  for (SettingBase* key : std::initializer_list<SettingBase*>{
           &model.cell, &model.feedback, &model.readout, &model.output_activation, &model.norm,
           &model.residual, &model.dropout, &model.embedding}) {
    key->rule_out("a state-space model has a linear state and output, and plain dense layers");
  }
  model.initial_weights.rule_out("a state-space model starts from a subspace fit");
  if (model.warmup.given() && *model.warmup == 0)
    model.warmup.refuse("a state-space model needs at least one measured output to find its state");
}

/// The median, by rows.
int64_t typical_length(const Split& split) {
  std::vector<Sequence> sequences = split.sequences;
  std::ranges::sort(sequences, {}, &Sequence::length);
  size_t rows = 0;
  for (const Sequence sequence : sequences) {
    rows += sequence.length;
    if (2 * rows >= split.rows) return static_cast<int64_t>(sequence.length);
  }
  return 0;
}

// A window is long enough for the slow dynamics to show. A short record's windows overlap, so that
// the warm-up is learned from many starts.
void settle_windows(Job& job, const Split& split) {
  constexpr int64_t shortest_run = 500, fewest_starts = 16;
  const int64_t warmup = *job.model.warmup;
  int64_t scored = 0;
  for (const Sequence sequence : split.sequences)
    scored += std::max<int64_t>(static_cast<int64_t>(sequence.length) - warmup, 0);
  const int64_t run = std::min(std::max(16 * *job.model.time_scale, shortest_run), scored / 3 + 1);
  job.train.window.choose(warmup + run);
  job.train.stride.choose(std::clamp<int64_t>(scored / fewest_starts, 1,
                                              std::max<int64_t>(*job.train.window - warmup, 1)));
}

}  // namespace

void settle_system_keys(Job& job) {
  ModelSettings& model = job.model;
  if (job.is_state_space()) {
    settle_state_space_keys(job);
  } else if (model.kind.is_set() || !job.is_simulation()) {
    for (SettingBase* key : {&model.states, &model.time_scale})
      key->rule_out("only model.kind = \"state_space\" uses it");
  }
  if (!job.identifies_system()) return;
  if (*model.readout != Readout::step) model.readout.refuse("a simulation predicts every step");
  if (job.is_simulation() && *job.train.feedback_mode == FeedbackMode::open)
    job.train.feedback_mode.refuse("a simulation is judged by its free run; use train.open_epochs");
  if (*job.ensemble.per_target)
    job.ensemble.per_target.refuse("a system's outputs share one state, and so one model");
}

void settle_record_keys(Job& job, const Dataset& data) {
  if (data.schema.task != Task::regression) return;
  ModelSettings& model = job.model;
  const dynamics::Record record = SystemRecord(data, Delays{0}).record;
  model.time_scale.choose(static_cast<int64_t>(dynamics::time_scale(record)));
  // Delay 0 stays, so that a dead time that isn't there does no harm.
  std::set<int64_t> delays{0};
  for (const size_t steps : dynamics::dead_times(record, *model.time_scale)) {
    if (steps >= 2) delays.insert(static_cast<int64_t>(steps));
  }
  if (!job.is_custom() && model.conv->empty()) model.delays.choose({delays.begin(), delays.end()});
  const int64_t wanted = std::clamp<int64_t>(2 * *model.time_scale, 20, 100) +
                         std::max<int64_t>(model.delays->back(), 0);
  model.warmup.choose(
      std::max({*model.warmup, std::min(wanted, typical_length(data.train) / 8), int64_t{1}}));
  settle_windows(job, data.train);
}

void take_record_keys(Job& job, const Job& settled) {
  job.model.time_scale.choose(*settled.model.time_scale);
  job.model.delays.choose(*settled.model.delays);
  job.train.window = settled.train.window;
  job.train.stride = settled.train.stride;
  job.train.max_windows = settled.train.max_windows;
}

void settle_state_space(Job& job, const Dataset& data) {
  job.model.states.choose(std::min<int64_t>(std::ssize(data.schema.targets) + 2, 64));
  job.model.hidden.choose({data.train.rows < 2000 ? 4 : data.train.rows < 20'000 ? 8 : 16});
  TrainSettings& train = job.train;
  train.patience.choose(20);
  // A trial is cheap beside the Jacobian, so the least damping that works is looked for in fine
  // steps.
  train.mu_decrease.choose(0.2);
  train.mu_increase.choose(2.5);
  train.min_gradient.choose(1e-12);
}

void settle_spans(Job& job, bool has_feedback) {
  TrainSettings& train = job.train;
  if (!has_feedback) train.spans.rule_out("the network has no feedback");
  train.spans.used &= train.spans.is_set() || job.identifies_system();
  const int64_t closed_epochs = *train.epochs - *train.open_epochs,
                run = *train.window - *job.model.warmup;
  if (train.spans.used && closed_epochs >= 10 && run >= 32 && *job.model.warmup > 0) {
    train.spans.choose({std::max<int64_t>(run / 32, 2), run / 8});
    if (!train.spans.given()) train.span_epochs.choose(std::min<int64_t>(closed_epochs / 10, 10));
  }
  if (train.spans->empty()) return train.span_epochs.rule_out("there are no train.spans");
  if (*job.model.warmup == 0)
    train.spans.refuse("each span starts with a warm-up, and there is none");
}

}  // namespace nnrun
