#pragma once

#include <cstdint>
#include <ranges>
#include <string>
#include <vector>

#include "train/plan.hpp"

namespace nnrun {

/// All the networks that a job trains, be it only one. They are its members, numbered plan after
/// plan and seed after seed.
struct RunPlan {
  Job job;                  ///< With the defaults that the first plan chose
  std::vector<Plan> plans;  ///< One, or with `per_target` the lone run's for each target

  size_t members_each() const { return *job.ensemble.members; }
  size_t members() const { return plans.size() * members_each(); }
  auto members_of(size_t plan) const {
    return std::views::iota(plan * members_each(), (plan + 1) * members_each());
  }
  const Plan& plan_of(size_t member) const { return plans[member / members_each()]; }
  uint64_t seed_of(size_t member) const { return *job.seed + member % members_each(); }
  /// Empty unless each target has its own members.
  std::string_view target_of(size_t member) const;
  /// "member 4 (kettle, seed 2)"
  std::string name_of(size_t member) const;

  const std::vector<DataFile>& files() const { return plans.front().data.files; }
  /// Of all plans, each once.
  std::vector<std::string> warnings() const;
};

/// What the keys of one target's plan start with in a run's record.
inline std::string target_prefix(size_t plan) { return "target" + std::to_string(plan + 1) + "."; }

/// Throws InputError, at the key's line, for a job that can't be run as it is written.
RunPlan plan_run(Job job);

}  // namespace nnrun
