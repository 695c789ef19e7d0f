#include "train/ensemble/run_plan.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "train/ensemble/target_jobs.hpp"

namespace nnrun {
namespace {

void settle_ensemble(Job& job) {
  EnsembleSettings& run_plan = job.ensemble;
  // A job that is cut down to one of its members by an option keeps its other keys.
  if (!run_plan.members.given() && *run_plan.members == 1) {
    run_plan.combine.rule_out("there is one network; ensemble.members says how many to combine");
  }
  if (job.is_custom() && *run_plan.per_target) {
    run_plan.per_target.refuse("a custom network says under [layers] which layer has which target");
  }
  if (*job.seed + *run_plan.members - 1 > INT64_MAX) {
    job.seed.refuse(fmt::format("the last member's seed would be above {}", INT64_MAX));
  }
}

/// What the first target's plan settled, but with what the user wrote wherever targets may differ.
Job whole_job(const Job& given, Job settled) {
  const auto restore = [](auto& setting, const auto& original) {
    if (original.given()) setting = original;
  };
  settled.data.targets = given.data.targets;
  settled.data.ignore = given.data.ignore;
  restore(settled.data.train, given.data.train);
  restore(settled.data.validation, given.data.validation);
  restore(settled.data.test, given.data.test);
  restore(settled.data.split, given.data.split);
  restore(settled.train.optimizer, given.train.optimizer);
  restore(settled.train.batch, given.train.batch);
  return settled;
}

void require_same_files(const Plan& first, const Plan& later) {
  const auto hash = &DataFile::sha256;
  if (std::ranges::equal(first.data.files, later.data.files, {}, hash, hash)) return;
  first.job.data.train.refuse("the data changed while it was read for each target");
}

/// Targets that have the same rows have the same inputs, which are then held once.
void share_inputs(const Dataset& first, Dataset& later) {
  for (const auto split : {&Dataset::train, &Dataset::validation, &Dataset::test}) {
    const Matrix& kept = (first.*split).inputs;
    Matrix& own = (later.*split).inputs;
    if (kept.is_held() && own.is_held() && kept.precision() == own.precision() &&
        kept.rows() == own.rows() && std::ranges::equal(kept.bytes(), own.bytes())) {
      own = kept;
    }
  }
}

}  // namespace

std::string_view RunPlan::target_of(size_t member) const {
  if (plans.size() == 1) return {};
  return plan_of(member).data.schema.targets.front().name;
}

std::string RunPlan::name_of(size_t member) const {
  return fmt::format("member {} ({}{}seed {})", member, target_of(member),
                     plans.size() > 1 ? ", " : "", seed_of(member));
}

std::vector<std::string> RunPlan::warnings() const {
  std::vector<std::string> all;
  for (const Plan& plan : plans) {
    for (const std::string& warning : plan.data.diagnostics.warnings) {
      if (std::ranges::count(all, warning) == 0) all.push_back(warning);
    }
  }
  return all;
}

RunPlan plan_run(Job job) {
  settle_ensemble(job);
  std::vector<Plan> plans;
  for (Job& own : *job.ensemble.per_target ? jobs_for_each_target(job) : std::vector{job}) {
    take_recorded(own, target_prefix(plans.size()));
    plans.push_back(make_plan(std::move(own)));
    require_same_files(plans.front(), plans.back());
    if (plans.size() > 1) share_inputs(plans.front().data, plans.back().data);
  }
  job = *job.ensemble.per_target ? whole_job(job, plans.front().job) : plans.front().job;
  return {std::move(job), std::move(plans)};
}

}  // namespace nnrun
