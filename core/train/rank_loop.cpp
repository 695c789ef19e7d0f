#include "train/rank_loop.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "base/error.hpp"
#include "base/facts.hpp"

namespace nnrun {
namespace {

/// Ranks with members of their own needn't wait for each other at every epoch.
constexpr double seconds_between_meetings = 0.25;

struct Figures {
  std::optional<double> seconds_per_step;
  bool has_streamed = false;
  uint64_t bytes_per_step = 0;

  void serialize(auto& archive) { archive(seconds_per_step, has_streamed, bytes_per_step); }
};

/// What has become of a member, for a rank that knows its first epochs.
struct StateUpdate {
  std::vector<EpochRecord> records;
  std::string optimizer_stop, divergence;
  /// With the steps done and the scalars that belong to them.
  std::optional<std::tuple<decltype(MemberState::arrays), int64_t, std::vector<double>>> arrays;

  void apply_to(MemberState& state) && {
    for (const EpochRecord& record : records) state.history.add(record);
    state.optimizer_stop = std::move(optimizer_stop);
    state.divergence = std::move(divergence);
    if (arrays) std::tie(state.arrays, state.steps_done, state.scalars) = std::move(*arrays);
  }
  void serialize(auto& archive) { archive(records, optimizer_stop, divergence, arrays); }
};

}  // namespace

struct RankLoop::Status {
  bool wants_stop = false;
  bool has_ended = false;
  bool wants_states = false;
  uint64_t digest = 0;
  std::optional<Progress> progress;
  int64_t plan = 0;  ///< Of those members

  void serialize(auto& archive) {
    archive(wants_stop, has_ended, wants_states, digest, progress, plan);
  }
};

RankLoop::RankLoop(const SessionPlan& session, const Rank& rank, const Device& device,
                   std::vector<MemberState> states)
    : session_(session),
      rank_(rank),
      deals_members_(deals_members(session, rank.share().count)),
      link_(deals_members_ || rank.share().count == 1 ? nullptr
                                                      : std::make_shared<DeviceLink>(rank, device)),
      owners_(dealt(session.round_after(states), std::vector<int64_t>(session.members(), -1))),
      loop_(
          session, device, std::move(states),
          [this](size_t member, const History&, bool job_ends) {
            return !job_ends && owns(member);
          },
          link_) {
  for (const MemberState& state : loop_.states()) {
    reported_.push_back({state.history.epochs(), !state.divergence.empty()});
  }
  introduce(device);
}

std::vector<int64_t> RankLoop::dealt(const Round& round, std::vector<int64_t> owners) const {
  std::vector<size_t> members;
  std::vector<double> work_before{0};
  for (size_t member = 0; member < owners.size(); ++member) {
    if (owners[member] >= 0 || round.most_epochs[member] == 0) continue;
    members.push_back(member);
    work_before.push_back(work_before.back() +
                          (session_.round_rule ? session_.spec_of(member).work() : 1));
  }
  const auto ranks = static_cast<double>(rank_.share().count);
  for (size_t place = 0; const size_t member : members)
    owners[member] = static_cast<int64_t>(work_before[place++] * ranks / work_before.back());
  return owners;
}

bool RankLoop::begin_next_round() {
  if (!session_.round_rule) return false;
  const Round next =
      rank_.all_gather(rank_.is_first() ? session_.round_after(loop_.states()) : Round()).front();
  if (next == loop_.round()) return false;
  owners_ = dealt(next, std::move(owners_));
  loop_.begin(next);
  return true;
}

void RankLoop::introduce(const Device& device) {
  DeviceSummary own{.process = rank_.processes().index(),
                    .backend = device.plugin().name(),
                    .index = device.info().index,
                    .name = device.info().name,
                    .work = deals_members_ ? "members" : "rows"};
  if (link_ && !link_->has_work() && !loop_.has_ended()) own.work = "none";
  if (link_) own.transfers = link_->route();
  devices_ = rank_.all_gather(own);
  if (!link_) return;

  for (const DeviceSummary& other : devices_) {
    if (other.backend == own.backend && other.name == own.name) continue;
    if (std::ranges::none_of(session_.plans, &Plan::is_fast)) continue;
    throw InputError(
        "with math = \"fast\", devices that share rows must be alike, and {} on {} is not {} on {}",
        own.backend, own.name, other.backend, other.name);
  }
  if (const int64_t idle = std::ranges::count(devices_, "none", &DeviceSummary::work); idle > 0) {
    const int64_t working = std::ssize(devices_) - idle;
    warnings_.push_back(fmt::format(
        "{} of {} devices {} nothing to do, because a step's sum has only {}. It has one for each "
        "32 rows or each sequence of a batch, and at most train.shards ({})",
        idle, devices_.size(), idle == 1 ? "has" : "have", counted(working, "block"),
        session_.plans.front().shards));
  }
  if (!link_->detour().empty() && device.info().kind == NNRUN_DEVICE_GPU) {
    warnings_.push_back("bytes between processes pass through the host: " + link_->detour());
  }
}

bool RankLoop::run(Observer& observer, const std::stop_token& stop) {
  // The first meeting comes before any work, so that all ranks hear of an early stop.
  for (Status own{stop.stop_requested(), loop_.has_ended()};; own = work_a_while(observer, stop)) {
    const std::vector<Status> all = exchange_status(own);
    if (const std::optional<Progress> progress = progress_of(all)) observer.progress(*progress);
    const bool have_ended = std::ranges::all_of(all, &Status::has_ended);
    if (have_ended || std::ranges::any_of(all, &Status::wants_stop)) {
      if (!have_ended) observer.begin_to_stop();
      report(true);
      if (have_ended && begin_next_round()) continue;
      gather_statistics();
      return have_ended;
    }
    if (!all.front().wants_states) {
      report(false);
      continue;
    }
    loop_.off_the_clock([&] {
      const Stopwatch parking;
      report(true);
      observer.take_states(parking.seconds());
    });
  }
}

RankLoop::Status RankLoop::work_a_while(Observer& observer, const std::stop_token& stop) {
  Status status;
  const Stopwatch working;
  try {
    do {
      const std::optional<Progress> progress = loop_.run_slice();
      if (!progress && loop_.has_ended()) break;
      if (progress) status.progress = progress;
    } while (deals_members_ && working.seconds() < seconds_between_meetings &&
             !stop.stop_requested());
  } catch (const DivergenceError&) {
    if (!deals_members_ || rank_.is_first()) throw;  // Else the first finds it in the report.
  }
  status.wants_stop = stop.stop_requested();
  status.wants_states = observer.wants_states();
  status.has_ended = loop_.has_ended();
  if (status.progress) {
    status.plan = std::ranges::find(session_.plans, status.progress->target, &Plan::target) -
                  session_.plans.begin();
  }
  if (!link_) return status;
  for (const MemberState& state : loop_.states()) {
    if (state.history.epochs() > 0) status.digest += state.history.records().back().digest;
  }
  return status;
}

std::vector<RankLoop::Status> RankLoop::exchange_status(const Status& own) const {
  std::vector<Status> all = rank_.all_gather(own);
  for (int64_t rank = 0; const Status& status : all) {
    if (status.digest != all.front().digest) {
      throw SystemError(
          "after epoch {}, ranks 0 and {} hold different weights, so one of their devices "
          "miscomputes; nnconform tells which",
          most_epochs(loop_.states()), rank);
    }
    ++rank;
  }
  return all;
}

/// That of the first rank that is at work, with the other ranks' members for the same target.
std::optional<Progress> RankLoop::progress_of(const std::vector<Status>& all) const {
  const auto first =
      std::ranges::find_if(all, [](const Status& it) { return it.progress.has_value(); });
  if (first == all.end()) return std::nullopt;
  Progress sum = *first->progress;
  sum.target = session_.plans[first->plan].target;
  if (all.size() > 1) sum.is_last = std::ranges::all_of(all, &Status::has_ended);
  if (session_.round_rule) {
    sum.share_done = session_.share_done(loop_.round(), loop_.states());
    sum.is_last = loop_.round().work_to_come == 0 && std::ranges::all_of(all, &Status::has_ended);
  }
  for (const Status& other : std::ranges::subrange(first + 1, all.end())) {
    if (!deals_members_ || !other.progress || other.plan != first->plan) continue;
    const Progress& more = *other.progress;
    sum.training += more.training;
    if (more.training == 0) continue;
    const double share = static_cast<double>(more.training) / static_cast<double>(sum.training);
    sum.train_loss += share * (more.train_loss - sum.train_loss);
    if (!sum.validation_loss || !more.validation_loss) continue;
    *sum.validation_loss += share * (*more.validation_loss - *sum.validation_loss);
  }
  return sum;
}

void RankLoop::report(bool with_arrays) {
  if (with_arrays && (deals_members_ || rank_.is_first())) loop_.park();
  if (!deals_members_) return;
  std::map<size_t, StateUpdate> updates;
  for (size_t member = 0; member < session_.members() && !rank_.is_first(); ++member) {
    if (!owns(member)) continue;
    const MemberState& state = loop_.states()[member];
    const Reported now{state.history.epochs(), !state.divergence.empty()};
    const Reported before = std::exchange(reported_[member], now);
    const std::vector<EpochRecord>& all = state.history.records();
    updates[member] = {
        {all.begin() + before.epochs, all.end()}, state.optimizer_stop, state.divergence};
    // Its arrays tell whether a member that has diverged is lost.
    if (with_arrays || now.has_diverged != before.has_diverged)
      updates[member].arrays.emplace(state.arrays, state.steps_done, state.scalars);
  }
  auto reports = rank_.gather(std::move(updates));
  if (!rank_.is_first()) return;
  loop_.adopt([&](std::span<MemberState> states) {
    for (auto& of_rank : reports) {
      for (auto& [member, update] : of_rank) std::move(update).apply_to(states[member]);
    }
  });
}

void RankLoop::gather_statistics() {
  Figures own{loop_.seconds_per_step(), loop_.has_streamed()};
  if (link_ && loop_.steps_run() > 0) own.bytes_per_step = link_->bytes_sent() / loop_.steps_run();
  if (own.seconds_per_step) {
    // The loop's figure is for a step of all members on this one device.
    const auto members = std::views::iota(size_t{0}, session_.members());
    const auto owned = std::ranges::count_if(members, [&](size_t it) { return owns(it); });
    *own.seconds_per_step *= static_cast<double>(owned) / static_cast<double>(members.size());
  }
  for (size_t rank = 0; const Figures& figures : rank_.all_gather(own)) {
    seconds_per_step_ = std::max(seconds_per_step_, figures.seconds_per_step);
    devices_[rank].is_streamed = figures.has_streamed;
    devices_[rank++].bytes_sent_per_step = figures.bytes_per_step;
  }
}

}  // namespace nnrun
