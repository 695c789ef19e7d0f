#include "config/run_plan.hpp"

#include <algorithm>

#include <vector>
#include "base/error.hpp"
#include "config/data/role_choice.hpp"
#include "config/job.hpp"
#include "config/per_target.hpp"
#include "data/reader.hpp"

namespace nnrun {
namespace {

void settle_ensemble(Job& job) {
  EnsembleSettings& ensemble = job.ensemble;
  // A job that is cut down to one of its members by an option keeps its other keys.
  if (!ensemble.members.given() && *ensemble.members == 1) {
    ensemble.combine.rule_out("there is one network; ensemble.members says how many to combine");
  }
  if (job.is_custom() && *ensemble.per_target) {
    ensemble.per_target.refuse("a custom network says under [layers] which layer has which target");
  }
  if (*job.seed + *ensemble.members - 1 > INT64_MAX) {
    job.seed.refuse(fmt::format("the last member's seed would be above {}", INT64_MAX));
  }
}

RunPlan plan_targets(Job job, const SourceReader& read) {
  settle_ensemble(job);
  std::vector<ResolvedJob> all;
  for (Job& own : *job.ensemble.per_target ? jobs_for_each_target(job, read) : std::vector{job}) {
    take_recorded(own, target_prefix(all.size()));
    Spec& spec = all.emplace_back(resolve(std::move(own), read)).spec;
    require_same_files_and_task(all.front(), all.back());
    if (all.size() > 1) spec.data = sharing_inputs(*all.front().spec.data, *spec.data);
  }
  std::vector<Spec> members;
  for (const ResolvedJob& own : all) {
    for (int64_t index = 0; index < *job.ensemble.members; ++index) {
      Spec& member = members.emplace_back(own.spec);
      member.seed += index;
      if (all.size() > 1) member.target = member.data->schema.targets.front().name;
    }
  }
  job = *job.ensemble.per_target ? whole_job(job, all.front().job) : all.front().job;
  RunPlan run_plan{SessionPlan(std::move(members)), std::move(job), std::move(all)};
  for (Plan& plan : run_plan.plans) plan.memory_limit = *run_plan.job.backend.memory_limit;
  return run_plan;
}

}  // namespace

std::vector<std::string> RunPlan::warnings() const {
  std::vector<std::string> all;
  for (const Plan& plan : plans) {
    for (const std::string& warning : plan.data().diagnostics.warnings) {
      if (std::ranges::count(all, warning) == 0) all.push_back(warning);
    }
  }
  return all;
}

RunPlan plan_run(Job job, const SourceReader& read) {
  try {
    return plan_targets(job, read);
  } catch (const SeveralLabelColumns&) {
    job.ensemble.per_target.value = true;
    return plan_targets(std::move(job), read);
  }
}

}  // namespace nnrun
