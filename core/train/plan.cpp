#include "train/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/float_environment.hpp"
#include "train/sample_weights.hpp"

namespace nnrun {

Padding::Padding(std::span<const Sequence> sequences) {
  if (sequences.empty()) return;
  const auto [shortest, longest] = std::ranges::minmax(sequences, {}, &Sequence::length);
  steps = static_cast<int64_t>(longest.length);
  is_needed = shortest.length != longest.length;
}

ProgramKey::ProgramKey(const Spec& spec)
    : Method(spec.method),
      terms{spec.hyperparameters.update.momentum != 0,
            spec.hyperparameters.update.weight_decay != 0,
            spec.hyperparameters.update.clip_norm > 0},
      has_dropout(spec.hyperparameters.dropout > 0),
      batch(optimizer->rule != nullptr ? spec.batch : 0),
      steps(divide_up(spec.examples(), spec.batch)),
      block(std::max<int64_t>(spec.network->takes_sequences() ? 1 : 32,
                              divide_up(spec.batch, shards))),
      task(spec.data->schema.task),
      stored_categories(spec.data->schema.stored_categories()),
      validates(watches_validation && spec.data->validation.rows > 0),
      has_row_weights(!spec.data->train.weights.empty()),
      has_missing_targets(std::ranges::any_of(
          splits_of(*spec.data), [](const Split* split) { return split->missing_targets > 0; })),
      sample_weights_vary(has_row_weights || spec.data->train.missing_targets > 0 ||
                          spec.network->takes_sequences()),
      target(spec.target) {}

Plan::Plan(std::vector<Spec> specs)
    : ProgramKey(specs.front()),
      members(std::move(specs)),
      network(*members.front().network),
      members_per_device(size()) {
  std::vector<Sequence> windows;
  for (const Spec& member : members) {
    if (std::ranges::count(folds, member.data, &Fold::data) > 0) continue;
    folds.push_back(
        {member.data, rows, sequences, member.examples(), training_sample_weight(member)});
    examples = std::max(examples, member.examples());
    sequences += std::ssize(member.data->windows);
    std::ranges::copy(member.data->windows, std::back_inserter(windows));
    for (const Split* split : splits_of(*member.data)) {
      rows += static_cast<int64_t>(split->rows);
      sequences += std::ssize(split->sequences);
    }
  }
  if (!network.takes_sequences() || windows.empty()) return;
  padding = Padding(windows);
  if (batch > 0) buckets = buckets_for_training(windows, batch, members_per_device);
}

Plan Plan::only(std::span<const size_t> indices) const {
  Plan some = *this;
  some.members.clear();
  for (const size_t index : indices) {
    // `network` must stay alive without the first member.
    some.members.emplace_back(members[index]).network = members.front().network;
  }
  return some;
}

Plan Plan::first(size_t count) const {
  Plan some = *this;
  some.members.resize(count);
  return some;
}

const Fold& Plan::fold_of(const Spec& member) const {
  return *std::ranges::find(folds, member.data, &Fold::data);
}

std::string stop_of(const Spec& spec, const MemberState& state) {
  if (!state.divergence.empty()) return stop::diverged;
  if (!state.optimizer_stop.empty()) return state.optimizer_stop;
  const int64_t patience = spec.hyperparameters.patience;
  const int64_t waits_since = std::max(state.history.best_epoch(), spec.method.opening_epochs());
  if (patience > 0 && state.history.epochs() - waits_since >= patience) return stop::patience;
  return state.history.epochs() >= spec.hyperparameters.epochs ? stop::epochs : "";
}

SessionPlan::SessionPlan(std::vector<Spec> specs, RoundRule rule) : round_rule(std::move(rule)) {
  const DefaultFloatEnvironment environment;
  std::vector<std::vector<Spec>> groups;
  std::map<std::string, std::vector<size_t>> groups_of_target;
  for (Spec& spec : specs) {
    const ProgramKey key(spec);
    std::vector<size_t>& rivals = groups_of_target[spec.target];
    const auto has_its_programs = [&](size_t group) {
      const Spec& first = groups[group].front();
      return key == ProgramKey(first) && *spec.network == *first.network;
    };
    const auto found = std::ranges::find_if(rivals, has_its_programs);
    const size_t group = found != rivals.end() ? *found : rivals.emplace_back(groups.size());
    groups.resize(std::max(groups.size(), group + 1));
    members_of.resize(groups.size());
    members_of[group].push_back(places.size());
    places.emplace_back(group, groups[group].size());
    groups[group].push_back(std::move(spec));
  }
  for (std::vector<Spec>& group : groups) plans.emplace_back(std::move(group));
}

Round SessionPlan::round_after(std::span<const MemberState> states) const {
  if (!round_rule) return {std::vector(members(), INT64_MAX)};
  return states.empty() ? round_rule(std::vector<MemberState>(members())) : round_rule(states);
}

std::vector<Plan> SessionPlan::first_round() const {
  const Round round = round_after({});
  std::vector<Plan> first;
  for (std::vector<size_t> some : members_of) {
    std::erase_if(some, [&](size_t member) { return round.most_epochs[member] == 0; });
    if (!some.empty()) first.push_back(plan_for(some));
  }
  return first;
}

static double work_within(const Spec& spec, int64_t epochs) {
  const int64_t all = spec.hyperparameters.epochs;
  if (epochs == 0) return 0;
  return spec.work() * (epochs >= all ? 1 : static_cast<double>(epochs) / static_cast<double>(all));
}

double SessionPlan::expected_work(const Round& round) const {
  double work = round.work_to_come;
  for (size_t member = 0; member < members(); ++member)
    work += work_within(spec_of(member), round.most_epochs[member]);
  return work;
}

double SessionPlan::share_done(const Round& round, std::span<const MemberState> states) const {
  double done = 0;
  for (size_t member = 0; member < members(); ++member) {
    const MemberState& state = states[member];
    const Spec& spec = spec_of(member);
    const bool has_ended = !stop_of(spec, state).empty();
    done += work_within(spec, has_ended ? round.most_epochs[member] : state.history.epochs());
  }
  return std::min(done / expected_work(round), 1.0);
}

Plan SessionPlan::plan_for(std::span<const size_t> some) const {
  std::vector<size_t> indices;
  for (const size_t member : some) indices.push_back(places[member].second);
  return plan_of(some.front()).only(indices);
}

std::string SessionPlan::name_of(size_t member) const {
  const Spec& spec = spec_of(member);
  return fmt::format("member {} ({}{}seed {})", member, spec.target,
                     spec.target.empty() ? "" : ", ", spec.seed);
}

}  // namespace nnrun
