#include "train/epoch_loop.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "runtime/parallel/link.hpp"
#include "train/divergence.hpp"
#include "train/first_weights.hpp"
#include "train/loading.hpp"
#include "train/state_transfer.hpp"

namespace nnrun {

EpochLoop::EpochLoop(const SessionPlan& session, Device device, std::vector<MemberState> states,
                     GoOn go_on, std::shared_ptr<DeviceLink> link)
    : session_(session),
      device_(std::move(device)),
      states_(std::move(states)),
      round_(session.round_after(states_)),
      go_on_(std::move(go_on)),
      link_(std::move(link)) {
  states_.resize(session.members());
  if (const std::vector<size_t> wave = next_wave(); !wave.empty()) form_model_batch(wave);
}

std::optional<Progress> EpochLoop::run_epoch() {
  // After a resume, members may have to join inside an epoch.
  for (;;) {
    if (session_.round_rule && has_ended()) begin(session_.round_after(states_));
    const std::optional<Progress> progress = advance(false);
    if (progress || !model_batch_ || model_batch_->has_ended()) return progress;
  }
}

std::optional<Progress> EpochLoop::advance(bool may_pause) {
  if (!model_batch_ || model_batch_->has_ended()) {
    if (has_ended()) return std::nullopt;
    model_batch_.reset();  // Its memory counts for the next one's size.
    form_model_batch(next_wave());
  } else if (const auto rest = model_batch_->members_in_training(); is_wasteful(rest.size())) {
    model_batch_->park();
    form_model_batch(rest);
  }
  const Stopwatch running;
  const ModelBatch::Slice slice =
      model_batch_->run_slice([&](size_t member) { return wants_more(member); }, may_pause);
  steps_run_ += slice.steps;
  clock_.running += running.seconds();
  if (!slice.ends_epoch) return std::nullopt;
  account_for(slice);
  if (model_batch_->has_ended()) require_survivor(model_batch_->plan().target);
  return progress_of(slice);
}

void EpochLoop::park() {
  if (model_batch_) model_batch_->park();
}

bool EpochLoop::has_ended() const {
  return std::ranges::none_of(std::views::iota(size_t{0}, states_.size()),
                              [&](size_t member) { return wants_more(member); });
}

std::string EpochLoop::stop_of(size_t member) const {
  const MemberState& state = states_[member];
  std::string own = nnrun::stop_of(session_.spec_of(member), state);
  const int64_t most = round_.most_epochs[member];
  if (!own.empty() || state.history.epochs() < most) return own;
  return most == 0 ? stop::dropped : stop::epochs;
}

void EpochLoop::mark_diverged(size_t member, std::string divergence) {
  if (states_[member].divergence.empty()) states_[member].divergence = std::move(divergence);
  states_[member].arrays.clear();
  require_survivor(session_.plan_of(member).target);
}

void EpochLoop::adopt(const std::function<void(std::span<MemberState>)>& update) {
  update(states_);
  for (const Plan& plan : session_.plans) require_survivor(plan.target);
}

void EpochLoop::release_evaluator() {
  scoring_evaluator_.reset();
  scoring_workspace_.reset();
  model_batch_.reset();
}

const Evaluator& EpochLoop::evaluator_for(const Plan& plan) {
  if (model_batch_ && model_batch_->size() == 1 && &model_batch_->plan().network == &plan.network &&
      &model_batch_->plan().data() == &plan.data())
    return model_batch_->evaluator();
  model_batch_.reset();
  scoring_evaluator_.reset();
  scoring_workspace_.reset();
  const Plan one = plan.first(1);
  return scoring_evaluator_.emplace(Evaluation(one),
                                    scoring_workspace_.emplace(load_workspace(one, device_)));
}

std::vector<double> EpochLoop::weights_of(size_t member) const {
  const MemberState& state = states_[member];
  const Plan& plan = session_.plan_of(member);
  if (state.is_lost())
    throw DivergenceError("{} diverged {}", session_.name_of(member), state.divergence);
  if (state.history.epochs() == 0) return first_weights(session_.spec_of(member));
  const char* latest = state.steps_done > 0 ? array::last_weights : array::weights;
  const char* name = !plan.validates && state.divergence.empty() ? latest : array::best_weights;
  return stored_values(state, name, plan.type, plan.network.flat_size());
}

void EpochLoop::off_the_clock(const std::function<void()>& work) {
  const Stopwatch aside;
  work();
  clock_.since_epoch.leave_out(aside.seconds());
}

bool EpochLoop::wants_more(size_t member) const {
  const bool job_ends = !stop_of(member).empty();
  return states_[member].can_go_on() && round_.most_epochs[member] > 0 &&
         (go_on_ ? go_on_(member, states_[member].history, job_ends) : !job_ends);
}

std::vector<size_t> EpochLoop::next_wave() const {
  for (size_t plan = 0; plan < session_.plans.size(); ++plan) {
    std::vector<size_t> members;
    std::ranges::copy_if(session_.members_of[plan], std::back_inserter(members),
                         [&](size_t member) { return wants_more(member); });
    if (members.empty()) continue;
    // After a resume they may be at different epochs, and neighbours wait least for each other.
    std::ranges::stable_sort(members, std::greater(),
                             [&](size_t member) { return states_[member].history.epochs(); });
    members.resize(model_batch_size(session_.plans[plan], device_, std::ssize(members)));
    if (link_) members.resize(std::ranges::min(link_->rank().all_gather(members.size())));
    return members;
  }
  return {};
}

void EpochLoop::form_model_batch(std::span<const size_t> members) {
  model_batch_.reset();
  clock_ = {};
  model_batch_ = std::make_unique<ModelBatch>(session_, states_, members, device_, link_);
  has_streamed_ = has_streamed_ || model_batch_->is_streamed();
}

// A smaller model batch is worth its start once idle slots have cost as much as this one's start
// did.
bool EpochLoop::is_wasteful(size_t in_training) const {
  if (link_) return false;  // Each rank's clock would give another prediction.
  // A GPU may have had this model batch's kernels in its cache, and must compile those of the next.
  const double least_cost = device_.info().kind == NNRUN_DEVICE_GPU ? 2 : 0;
  return clock_.to_start && clock_.wasted > std::max(*clock_.to_start, least_cost) &&
         in_training > 0 && std::cmp_less_equal(4 * in_training, 3 * model_batch_->size());
}

void EpochLoop::account_for(const ModelBatch::Slice& last) {
  const double seconds_running = std::exchange(clock_.running, 0);
  const double seconds = std::exchange(clock_.since_epoch, {}).seconds();
  const auto members = static_cast<double>(last.members.size());
  const double steps = static_cast<double>(model_batch_->steps_per_epoch()) * members /
                       static_cast<double>(states_.size());
  if (!clock_.to_start) {
    clock_.to_start = seconds;
    return times_.add_first(seconds_running - last.seconds_aside, steps);
  }
  clock_.wasted += seconds * (1 - members / static_cast<double>(model_batch_->size()));
  times_.add(seconds - last.seconds_aside, steps);
}

void EpochLoop::require_survivor(std::string_view target) const {
  std::vector<size_t> members;
  for (size_t member = 0; member < states_.size(); ++member) {
    if (session_.spec_of(member).target != target) continue;
    if (!states_[member].is_lost()) return;
    members.push_back(member);
  }
  const std::string first = session_.name_of(members.front());
  const std::string who = members.size() > 1
                              ? fmt::format("all {} members diverged, {}", members.size(), first)
                              : (states_.size() > 1 ? first : "training") + " diverged";
  throw DivergenceError("{} {}. {}", who, states_[members.front()].divergence,
                        divergence_hint(session_.spec_of(members.front())));
}

Progress EpochLoop::progress_of(const ModelBatch::Slice& last) const {
  Progress now{.epoch = last.epoch,
               .is_last = model_batch_->has_ended(),
               .training = std::ssize(last.members),
               .members = model_batch_->plan().members_per_device};
  const auto count = static_cast<double>(now.training);
  for (const size_t member : last.members) {
    const History& history = states_[member].history;
    now.epochs = std::max(now.epochs, session_.spec_of(member).hyperparameters.epochs);
    now.target = session_.spec_of(member).target;
    now.train_loss += history.records().back().train_loss / count;
    if (!history.is_validated()) continue;
    const auto latest =
        std::find_if(history.records().rbegin(), history.records().rend(),
                     [](const EpochRecord& it) { return it.validation_loss.has_value(); });
    now.validation_loss = now.validation_loss.value_or(0) + latest->loss() / count;
  }
  return now;
}

}  // namespace nnrun
