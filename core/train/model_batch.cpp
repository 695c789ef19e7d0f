#include "train/model_batch.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/stopwatch.hpp"
#include "train/divergence.hpp"
#include "train/first_weights.hpp"
#include "train/loading.hpp"
#include "train/memory_need.hpp"
#include "train/outputs.hpp"
#include "train/sample_weights.hpp"

namespace nnrun {
namespace {

constexpr size_t training_part = 0, validation_part = 1;
constexpr const char* is_best_name = "is_best";

NamedProgram keeping_program(const Plan& plan) {
  NamedProgram program(plan.is_fast);
  const int64_t size = plan.network.flat_size();
  const auto all_of = [&](const char* name) {
    return program.named(name, plan.type, size).along(Axis::n);
  };
  const Operand weights = all_of(array::weights), best = all_of(array::best_weights);
  program.set_label("keep the best");
  program.map(NNRUN_SELECT, {1, size}, best,
              {program.named(is_best_name, plan.type, 1), weights, best});
  return program;
}

}  // namespace

ModelBatch::ModelBatch(const SessionPlan& session, std::span<MemberState> states,
                       std::span<const size_t> members, const Device& device,
                       std::shared_ptr<DeviceLink> link)
    : plan_(session.plan_for(members)),
      is_streamed_(streamed_bytes(plan_, device) > 0),
      keeps_outputs_(session.round_rule && plan_.data().validation.rows > 0),
      workspace_(load_workspace(plan_, device, std::move(link))),
      evaluator_(Evaluation(plan_), workspace_),
      trainer_(make_trainer(plan_, workspace_)),
      slicer_(plan_, workspace_, trainer_->steps_per_epoch()),
      transfer_(plan_, workspace_, *trainer_),
      keep_best_(workspace_.prepare(keeping_program(plan_))) {
  std::map<const Dataset*, double> sample_weights;
  for (const Fold& fold : plan_.folds) {
    sample_weights[fold.data.get()] =
        total_sample_weight(fold.data->validation, plan_.network.timing().warmup);
  }
  for (const size_t member : members)
    slots_.push_back(
        {size(), member, states[member], sample_weights[plan_.members[size()].data.get()]});
  // Even those that have to wait, so that their slots compute nothing absurd.
  for (Slot& slot : slots_) transfer_.load(slot.index, slot.state);
}

ModelBatch::Slice ModelBatch::run_slice(const WantsMore& wants_more, bool may_pause) {
  const auto [epoch, first] = next_position();
  const int64_t limit = admit({epoch, first});
  const int64_t end = may_pause ? std::min(limit, slicer_.end_from(first)) : limit;
  Slice slice{.epoch = epoch + 1, .steps = end - first, .ends_epoch = end == steps_per_epoch()};
  if (first == 0 && !slice.ends_epoch) transfer_.hold_last_weights();
  std::optional<Stopwatch> running;
  if (may_pause && slicer_.wants_time_of(slice.steps)) running.emplace();
  const std::vector<EpochResult> results = trainer_->run_slice(epoch, first, end);
  if (running) {
    slicer_.record(slice.steps, running->seconds(),
                   [&] { trainer_->run_slice(slice.epoch - 1, end, end); });
  }
  for (Slot& slot : slots_) {
    if (slot.phase != Slot::Phase::training) continue;
    slot.state.steps_done = slice.ends_epoch ? 0 : end;
    if (first == 0 || !slice.ends_epoch) continue;
    for (const char* name : {array::step_losses, array::last_weights})
      slot.state.arrays.erase(name);
  }
  if (slice.ends_epoch) end_epoch(slice, results, wants_more);
  return slice;
}

int64_t ModelBatch::admit(Position now) {
  int64_t limit = steps_per_epoch();
  for (Slot& slot : slots_) {
    if (slot.phase != Slot::Phase::waiting || position_of(slot).first != now.first) continue;
    if (position_of(slot) == now) {
      transfer_.load(slot.index, slot.state);
      slot.phase = Slot::Phase::training;
      slot.state.arrays.erase(array::validation_outputs);  // If it was given more epochs.
    } else {
      limit = std::min(limit, slot.state.steps_done);
    }
  }
  return limit;
}

void ModelBatch::end_epoch(Slice& slice, std::span<const EpochResult> results,
                           const WantsMore& wants_more) {
  const Stopwatch aside;
  std::vector<std::optional<double>> losses(size());
  const auto is_due = [&](const Slot& slot) {
    return slot.phase == Slot::Phase::training &&
           plan_.members[slot.index].hyperparameters.validates_after(slice.epoch);
  };
  if (plan_.validates && std::ranges::any_of(slots_, is_due)) {
    const std::vector<double> sums = evaluator_.losses(validation_part, plan_.feedback_mode);
    for (const Slot& slot : slots_ | std::views::filter(is_due))
      losses[slot.index] = sums[slot.index] / slot.validation_sample_weight;
  }
  std::vector<double> is_best(size());
  for (Slot& slot : slots_) {
    if (slot.phase != Slot::Phase::training) continue;
    record(slot, results[slot.index], losses[slot.index]);
    if (slot.state.history.epochs() == slice.epoch) slice.members.push_back(slot.member);
    if (slot.state.history.lowest_epoch() != slice.epoch) continue;
    is_best[slot.index] = 1;
    transfer_.note_best(slot.index);
  }
  keep_best(std::move(is_best));
  retire(wants_more);
  slice.seconds_aside = aside.seconds();
}

void ModelBatch::park() {
  for (const Slot& slot : slots_) {
    if (slot.phase == Slot::Phase::training) transfer_.park(slot.index, slot.state);
  }
}

std::vector<size_t> ModelBatch::members_in_training() const {
  std::vector<size_t> members;
  for (const Slot& slot : slots_) {
    if (slot.phase == Slot::Phase::training) members.push_back(slot.member);
  }
  return members;
}

bool ModelBatch::has_ended() const {
  return std::ranges::count(slots_, Slot::Phase::ended, &Slot::phase) == size();
}

ModelBatch::Position ModelBatch::position_of(const Slot& slot) {
  return {slot.state.history.epochs(), slot.state.steps_done};
}

ModelBatch::Position ModelBatch::next_position() const {
  Position least{INT64_MAX, 0};
  for (const Slot& slot : slots_) {
    if (slot.phase != Slot::Phase::ended) least = std::min(least, position_of(slot));
  }
  return least;
}

void ModelBatch::record(const Slot& slot, const EpochResult& result,
                        std::optional<double> validation_loss) {
  MemberState& state = slot.state;
  const int64_t epoch = state.history.epochs() + 1;
  if (!std::isfinite(result.loss)) {
    state.divergence = divergence_text(epoch, "the training loss is");
    return;
  }
  if (validation_loss && !std::isfinite(*validation_loss)) {
    // Until training closes the loop, nothing has taught the network to run free. And one that
    // trains on spans of windows may still learn to, for as long as its patience lasts.
    if (epoch > plan_.open_epochs && plan_.spans.empty()) {
      const auto place = find_blow_up(
          plan_.network, {evaluator_.outputs(validation_part, plan_.feedback_mode, slot.index),
                          plan_.members[slot.index].data->validation.sequences});
      state.divergence = divergence_text(
          epoch, place ? fmt::format("at {} of the validation rows, an output is", *place)
                       : "the validation loss is");
      return;
    }
    validation_loss = INFINITY;
  }
  state.history.add({result.loss, validation_loss, result.digest});
  state.optimizer_stop = result.stop;
}

void ModelBatch::keep_best(std::vector<double> is_best) {
  if (std::ranges::count(is_best, 1) == 0) return;
  if (is_best != is_best_) workspace_[is_best_name].write(is_best);
  is_best_ = std::move(is_best);
  keep_best_.run();
}

void ModelBatch::retire(const WantsMore& wants_more) {
  std::vector<Slot*> ended, diverged;
  for (Slot& slot : slots_) {
    if (slot.phase != Slot::Phase::training || wants_more(slot.member)) continue;
    MemberState& state = slot.state;
    transfer_.park(slot.index, slot.state);
    trainer_->abandon(slot.index);
    slot.phase = Slot::Phase::ended;
    ended.push_back(&slot);
    if (state.divergence.empty())
      state.divergence = find_late_divergence(plan_.members[slot.index], state);
    if (state.divergence.empty()) continue;
    std::erase_if(state.arrays, [](const auto& it) {
      return it.first != array::best_weights || !are_finite(it.second.values);
    });
    if (!state.is_lost()) diverged.push_back(&slot);
  }
  if (!diverged.empty()) salvage(diverged);
  if (keeps_outputs_) keep_validation_outputs(ended);
}

void ModelBatch::keep_validation_outputs(std::span<Slot* const> ended) {
  std::vector<int64_t> sound;
  for (const Slot* slot : ended) {
    if (slot->state.is_lost()) continue;
    sound.push_back(slot->index);
    const bool keeps_last = !plan_.validates && slot->state.divergence.empty();
    workspace_[array::weights].write(
        slot->state.arrays.at(keeps_last ? array::weights : array::best_weights).values,
        slot->index * plan_.network.flat_size());
  }
  if (sound.empty()) return;
  for (size_t index = 0; std::vector<double> & outputs :
                         evaluator_.outputs_of(sound, validation_part, FeedbackMode::closed)) {
    slots_[sound[index++]].state.arrays[array::validation_outputs] = {
        plan_.type, {std::ssize(outputs)}, std::move(outputs)};
  }
}

// Their slots are free now, and score the kept weights against the first ones.
void ModelBatch::salvage(std::span<Slot* const> diverged) {
  const auto losses_with = [&](const auto& weights_of) {
    for (const Slot* slot : diverged) {
      workspace_[array::weights].write(weights_of(*slot), slot->index * plan_.network.flat_size());
    }
    return evaluator_.losses(training_part, plan_.feedback_mode);
  };
  const std::vector<double> untrained =
      losses_with([&](const Slot& slot) { return first_weights(plan_.members[slot.index]); });
  const std::vector<double> kept = losses_with(
      [](const Slot& slot) { return std::span(slot.state.arrays.at(array::best_weights).values); });
  for (Slot* slot : diverged) {
    const Spec& spec = plan_.members[slot->index];
    const double sample_weight =
        total_sample_weight(spec.data->train, plan_.network.timing().warmup);
    if (is_sound_epoch(spec, kept[slot->index] / sample_weight,
                       untrained[slot->index] / sample_weight))
      continue;
    slot->state.arrays.clear();
  }
}

int64_t model_batch_size(const Plan& plan, const Device& device, int64_t members) {
  if (members == 1) return 1;
  // The rest is for the driver, and for what a backend holds beyond the estimate.
  constexpr double usable_share = 0.75;
  const MemoryNeed need = memory_need(plan);
  const uint64_t streamed = streamed_bytes(plan, device);
  // Streamed rows, which are part of a batch's values, are on the device twice more.
  const uint64_t each = need.arrays - need.common + need.rows * (streamed > 0 ? 3 : 1);
  const double room = usable_share * static_cast<double>(device.room(need.host.all()));
  const double fit =
      (room - static_cast<double>(need.common - streamed)) / static_cast<double>(each);
  // An array holds all members, and is one allocation.
  const double pieces =
      static_cast<double>(device.free_memory().largest_allocation) / static_cast<double>(each);
  const auto most =
      static_cast<int64_t>(std::clamp(std::min(fit, pieces), 1.0, static_cast<double>(members)));
  return equal_share(members, most);
}

}  // namespace nnrun
