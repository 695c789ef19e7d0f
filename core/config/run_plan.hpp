#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/resolve.hpp"
#include "train/plan.hpp"

namespace nnrun {

/// All the networks that a job trains, be it only one. They are its members, numbered plan after
/// plan and seed after seed. There is one plan, or with `per_target` one for each target.
struct RunPlan : SessionPlan {
  Job job;                            ///< With the defaults that the first plan chose
  std::vector<ResolvedJob> resolved;  ///< For each plan, the job that has it alone

  size_t members_each() const { return *job.ensemble.members; }

  const std::vector<DataFile>& files() const { return plans.front().data().files; }
  /// Of all plans, each once.
  std::vector<std::string> warnings() const;
};

/// What the keys of one target's plan start with in a run's record.
inline std::string target_prefix(size_t plan) { return "target" + std::to_string(plan + 1) + "."; }

/// Throws InputError, at the key's line, for a job that can't be run as it is written.
RunPlan plan_run(Job job, const SourceReader& read);

}  // namespace nnrun
