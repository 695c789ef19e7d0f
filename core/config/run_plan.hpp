#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/resolve_search.hpp"
#include "config/start_model.hpp"
#include "train/plan.hpp"

namespace nnrun {

/// All the networks that a job trains, be it only one. They are its members, numbered target after
/// target, and then by candidate and by fold or seed.
struct RunPlan : SessionPlan {
  Job job;                          ///< With the defaults that the first target chose
  std::vector<TargetPlan> targets;  ///< One for all, or with `per_target` one for each

  std::string_view combine_name() const {
    return combine_names[static_cast<size_t>(*job.ensemble.combine)];
  }
  size_t members_each() const { return *job.ensemble.members; }

  const std::vector<DataFile>& files() const { return targets.front().spec.data->files; }
  /// Of all targets, each once.
  std::vector<std::string> warnings() const;
};

/// What the keys of one target's plan start with in a run's record.
inline std::string target_prefix(size_t plan) { return "target" + std::to_string(plan + 1) + "."; }

/// Throws InputError, at the key's line, for a job that can't be run as it is written.
RunPlan plan_run(Job job, const SourceReader& read, const ModelReader& read_model = {});

}  // namespace nnrun
