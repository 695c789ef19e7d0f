#include "config/run_plan.hpp"

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "config/data/role_choice.hpp"
#include "config/job.hpp"
#include "config/per_target.hpp"
#include "config/search_keys.hpp"
#include "search/race.hpp"
#include "train/forecast/linear_start.hpp"

namespace nnrun {
namespace {

void settle_ensemble(Job& job) {
  EnsembleSettings& ensemble = job.ensemble;
  // On new inputs a member's free run may swing or blow up, and would take a mean with it.
  if (job.is_simulation()) ensemble.combine.choose(Combine::median);
  const bool combines_folds = job.is_simulation() && wants_search(job);
  // A job that is cut down to one of its members by an option keeps its other keys.
  if (!ensemble.members.given() && *ensemble.members == 1 && !combines_folds) {
    ensemble.combine.rule_out("there is one network; ensemble.members says how many to combine");
  }
  if (job.is_custom() && *ensemble.per_target) {
    ensemble.per_target.refuse("a custom network says under [layers] which layer has which target");
  }
  if (*job.seed + *ensemble.members - 1 > INT64_MAX) {
    job.seed.refuse(fmt::format("the last member's seed would be above {}", INT64_MAX));
  }
}

/// Appends the target's members to the session's.
void enter(TargetPlan& own, bool names_target, std::vector<Spec>& members) {
  const size_t first = members.size();
  if (own.search) {
    search::enter(*own.search, members);
  } else {
    for (int64_t index = 0; index < *own.job.ensemble.members; ++index) {
      members.emplace_back(own.spec).seed += index;
      members.back().start.member = index;
    }
  }
  for (size_t member = first; member < members.size(); ++member) {
    own.members.push_back(member);
    if (names_target) members[member].target = own.spec.data->schema.targets.front().name;
  }
}

RoundRule rounds_of(const std::vector<TargetPlan>& targets) {
  std::vector<search::Search> searches;
  std::vector<int64_t> from_the_start;
  for (const TargetPlan& own : targets) {
    if (own.search) searches.push_back(*own.search);
    from_the_start.resize(from_the_start.size() + own.members.size(), own.search ? 0 : INT64_MAX);
  }
  if (searches.empty()) return {};
  return [=](std::span<const MemberState> states) {
    Round round{from_the_start};
    for (const search::Search& it : searches) search::add_to_round(it, states, round);
    return round;
  };
}

RunPlan plan_targets(Job job, const SourceReader& read, const ModelReader& read_model) {
  const auto starts = start_from_model(job, read_model);
  settle_ensemble(job);
  std::vector<TargetPlan> all;
  std::vector<Job> jobs =
      *job.ensemble.per_target ? jobs_for_each_target(job, read) : std::vector{job};
  for (Job& own : jobs) {
    const std::string prefix = target_prefix(all.size());
    take_recorded(own, prefix);
    if (starts.size() > 1) own.start = starts[all.size()];
    all.push_back(wants_search(own) ? resolve_search(std::move(own), prefix, std::ssize(jobs), read)
                                    : TargetPlan{resolve(std::move(own), read)});
    require_same_files_and_task(all.front(), all.back());
    Spec& spec = all.back().spec;
    if (*job.ensemble.combine == Combine::median && spec.data->schema.task == Task::classification)
      job.ensemble.combine.refuse("the medians of classes' probabilities don't add up to 1");
    if (all.size() > 1 && !all.back().search)
      spec.data = sharing_inputs(*all.front().spec.data, *spec.data);
  }
  std::vector<Spec> members;
  for (TargetPlan& own : all) enter(own, all.size() > 1, members);
  add_linear_starts(members);
  job = *job.ensemble.per_target ? whole_job(job, all.front().job) : all.front().job;
  SessionPlan session(std::move(members), rounds_of(all));
  RunPlan run_plan{std::move(session), std::move(job), std::move(all)};
  for (Plan& plan : run_plan.plans) plan.memory_limit = *run_plan.job.backend.memory_limit;
  return run_plan;
}

}  // namespace

std::vector<std::string> RunPlan::warnings() const {
  std::vector<std::string> all;
  for (const TargetPlan& own : targets) {
    for (const std::string& warning : own.spec.data->diagnostics.warnings) {
      if (std::ranges::count(all, warning) == 0) all.push_back(warning);
    }
  }
  return all;
}

RunPlan plan_run(Job job, const SourceReader& read, const ModelReader& read_model) {
  try {
    return plan_targets(job, read, read_model);
  } catch (const SeveralLabelColumns&) {
    job.ensemble.per_target.value = true;
    return plan_targets(std::move(job), read, read_model);
  }
}

}  // namespace nnrun
