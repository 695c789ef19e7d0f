#include "training/cohort.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "report/stopwatch.hpp"
#include "training/answers.hpp"
#include "training/loading.hpp"
#include "training/mass.hpp"
#include "training/memory_need.hpp"
#include "training/parallel/streamed_data.hpp"

namespace nnrun {
namespace {

constexpr size_t validation_part = 1;
constexpr const char* is_best_name = "is_best";

std::vector<uint64_t> seeds_of(const Ensemble& ensemble, std::span<const size_t> members) {
  std::vector<uint64_t> seeds;
  for (const size_t member : members) seeds.push_back(ensemble.seed_of(member));
  return seeds;
}

NamedProgram keeping_program(const Plan& plan) {
  NamedProgram program(plan.is_fast());
  const int64_t size = plan.network.flat_size();
  const auto all_of = [&](const char* name) {
    return program.named(name, plan.type(), size).along(Axis::n);
  };
  const Operand weights = all_of(array::weights), best = all_of(array::best_weights);
  program.set_label("keep the best");
  program.map(NNRUN_SELECT, {1, size}, best,
              {program.named(is_best_name, plan.type(), 1), weights, best});
  return program;
}

/// A loss can explode and still be finite. Empty unless the kept one has grown since the first
/// epoch, and is far above that of answering 0 to everything.
std::string find_runaway(const Plan& plan, const History& history) {
  const std::optional<EpochRecord> kept = history.best();
  if (!kept || kept->train_loss <= history.records().front().train_loss) return "";
  const double far = far_beyond(plan.data.train.targets);
  if (kept->train_loss <= far * far) return "";
  return fmt::format("by epoch {}: the training loss has grown to {:.3g}", history.best_epoch(),
                     kept->train_loss);
}

}  // namespace

Cohort::Cohort(const Ensemble& ensemble, std::span<MemberState> states,
               std::span<const size_t> members, const Device& device,
               std::shared_ptr<DeviceLink> link)
    : plan_(ensemble.plan_of(members.front())),
      is_streamed_(streamed_bytes(plan_, device) > 0),
      workspace_(load_workspace(plan_, device, seeds_of(ensemble, members), std::move(link))),
      trainer_(make_trainer(plan_, workspace_)),
      evaluator_(Evaluation(plan_), workspace_),
      validation_mass_(total_mass(plan_.data.validation, plan_.network.timing().warmup)),
      state_(trainer_->state()) {
  state_.emplace_back(array::weights);
  if (plan_.validates()) {
    state_.emplace_back(array::best_weights);
    keep_best_ = workspace_.prepare(keeping_program(plan_));
  }
  for (const size_t member : members) seats_.push_back({size(), member, states[member]});
  // Even those that have to wait, so that their seats compute nothing absurd.
  for (const Seat& seat : seats_) load(seat);
}

Cohort::Epoch Cohort::run_epoch(const WantsMore& wants_more) {
  Epoch epoch{next_epoch()};
  for (Seat& seat : seats_) {
    if (seat.phase != Seat::Phase::waiting || seat.state.history.epochs() >= epoch.number) continue;
    load(seat);
    seat.phase = Seat::Phase::training;
  }
  const std::vector<EpochResult> results = trainer_->run_epoch(epoch.number - 1);

  const Stopwatch aside;
  std::vector<std::optional<double>> losses(size());
  if (plan_.validates()) {
    std::ranges::transform(evaluator_.losses(validation_part, *plan_.job.train.feedback_mode),
                           losses.begin(), [&](double sum) { return sum / validation_mass_; });
  }
  std::vector<double> is_best(size());
  for (const Seat& seat : seats_) {
    if (seat.phase != Seat::Phase::training) continue;
    record(seat, results[seat.index], losses[seat.index]);
    if (seat.state.history.epochs() == epoch.number) epoch.members.push_back(seat.member);
    is_best[seat.index] = seat.state.history.best_epoch() == epoch.number ? 1 : 0;
  }
  keep_best(std::move(is_best));
  for (Seat& seat : seats_) {
    if (seat.phase == Seat::Phase::training && !wants_more(seat.member)) retire(seat);
  }
  epoch.seconds_aside = aside.seconds();
  return epoch;
}

void Cohort::park() {
  for (const Seat& seat : seats_) {
    if (seat.phase == Seat::Phase::training) park(seat);
  }
}

std::vector<size_t> Cohort::members_in_training() const {
  std::vector<size_t> members;
  for (const Seat& seat : seats_) {
    if (seat.phase == Seat::Phase::training) members.push_back(seat.member);
  }
  return members;
}

bool Cohort::has_ended() const {
  return std::ranges::count(seats_, Seat::Phase::ended, &Seat::phase) == size();
}

int64_t Cohort::next_epoch() const {
  int64_t done = INT64_MAX - 1;
  for (const Seat& seat : seats_) {
    if (seat.phase != Seat::Phase::ended) done = std::min(done, seat.state.history.epochs());
  }
  return done + 1;
}

void Cohort::load(const Seat& seat) {
  if (seat.state.history.epochs() == 0) return;
  const auto require = [](bool fits, std::string_view what) {
    if (!fits) throw InputError("can't resume: the checkpoint has no {} that fit this job", what);
  };
  for (const std::string& name : state_) {
    const Array& array = workspace_[name];
    const int64_t count = array.size() / size();
    const StoredTensor& stored = seat.state.arrays[name];
    require(stored.type == array.type && std::ssize(stored.values) == count, name);
    array.write(stored.values, seat.index * count);
  }
  const std::span<double> scalars = trainer_->scalars(seat.index);
  require(scalars.size() == seat.state.scalars.size(), "scalars");
  std::ranges::copy(seat.state.scalars, scalars.begin());
}

void Cohort::park(const Seat& seat) {
  for (const std::string& name : state_) {
    const Array& array = workspace_[name];
    const int64_t count = array.size() / size();
    seat.state.arrays[name] = {array.type, {count}, array.read(seat.index * count, count)};
  }
  const std::span<const double> scalars = trainer_->scalars(seat.index);
  seat.state.scalars.assign(scalars.begin(), scalars.end());
}

void Cohort::record(const Seat& seat, const EpochResult& result,
                    std::optional<double> validation_loss) {
  MemberState& state = seat.state;
  const int64_t epoch = state.history.epochs() + 1;
  if (!std::isfinite(result.loss)) {
    state.divergence = divergence_text(epoch, "the training loss is");
    return;
  }
  if (validation_loss && !std::isfinite(*validation_loss)) {
    // Until training closes the loop, nothing has taught the network to run free.
    if (epoch > *plan_.job.train.open_epochs) {
      const auto place = find_blow_up(
          plan_.network, plan_.data.validation.sequences,
          evaluator_.outputs(validation_part, *plan_.job.train.feedback_mode, seat.index));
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

void Cohort::keep_best(std::vector<double> is_best) {
  if (!keep_best_ || std::ranges::count(is_best, 1) == 0) return;
  if (is_best != is_best_) workspace_[is_best_name].write(is_best);
  is_best_ = std::move(is_best);
  keep_best_->run();
}

void Cohort::retire(Seat& seat) {
  MemberState& state = seat.state;
  park(seat);
  // An epoch's last step can ruin the weights after its loss was taken.
  for (const auto& [name, array] : state.arrays) {
    if (!state.divergence.empty() || are_finite(array.values)) continue;
    state.divergence = divergence_text(state.history.epochs(), "a value in " + name + " is");
  }
  if (state.divergence.empty()) state.divergence = find_runaway(plan_, state.history);
  if (!state.divergence.empty()) state.arrays.clear();
  trainer_->abandon(seat.index);
  seat.phase = Seat::Phase::ended;
}

int64_t cohort_size(const Plan& plan, const Device& device, int64_t members) {
  if (members == 1) return 1;
  // The rest is for the driver, and for what a backend holds beyond the estimate.
  constexpr double usable_share = 0.75;
  const MemoryNeed need = memory_need(plan);
  const uint64_t streamed = streamed_bytes(plan, device);
  // Streamed rows, which are part of a batch's values, are on the device twice more.
  const uint64_t each = need.arrays - need.common + need.rows * (streamed > 0 ? 3 : 1);
  const double room = usable_share * static_cast<double>(room_on(device));
  const double fit =
      (room - static_cast<double>(need.common - streamed)) / static_cast<double>(each);
  // An array holds all members, and is one allocation.
  const double pieces =
      static_cast<double>(device.free_memory().largest_allocation) / static_cast<double>(each);
  const auto most =
      static_cast<int64_t>(std::clamp(std::min(fit, pieces), 1.0, static_cast<double>(members)));
  return equal_share(members, most);
}

std::string divergence_text(int64_t epoch, std::string_view what) {
  return fmt::format("in epoch {}: {} not finite", epoch, what);
}

}  // namespace nnrun
