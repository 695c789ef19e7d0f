#pragma once

#include "config/run_plan.hpp"
#include "io/readers/sources.hpp"

namespace nnrun {

inline Plan make_plan(Job job) { return plan_run(std::move(job), read_sources).plans.front(); }

/// The plan's first member, once for each seed.
inline Plan with_seeds(const Plan& plan, const std::vector<uint64_t>& seeds) {
  Plan all = plan.first(0);
  for (const uint64_t seed : seeds) all.members.emplace_back(plan.members.front()).seed = seed;
  return all;
}

}  // namespace nnrun
