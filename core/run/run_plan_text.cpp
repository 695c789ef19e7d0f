#include "run/run_plan_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "run/plan_text.hpp"

namespace nnrun {
namespace {

std::vector<Fact> facts_of_plans(const RunPlan& run_plan, const Device& device, bool is_alone) {
  std::vector<std::vector<Fact>> each;
  std::string targets;
  for (const Plan& plan : run_plan.plans) {
    each.push_back(describe(plan, run_plan.resolved[each.size()], device, is_alone));
    targets += (targets.empty() ? "" : ", ") + plan.data().schema.targets.front().name;
  }
  if (each.size() == 1) return each.front();
  std::vector<Fact> facts;
  for (size_t plan = 0; plan < each.size(); ++plan) {
    const std::string& target = run_plan.plans[plan].data().schema.targets.front().name;
    for (const Fact& fact : each[plan]) {
      const auto has_it = [&](const auto& other) { return std::ranges::count(other, fact) > 0; };
      if (fact.topic == "targets") {
        if (plan == 0) facts.push_back({fact.topic, targets + " (regression)"});
      } else if (!std::ranges::all_of(each, has_it)) {
        add_fact(facts, fact.topic, {fact.topic, fmt::format("{}: {}", target, fact.text)});
      } else if (plan == 0) {
        facts.push_back(fact);
      }
    }
  }
  return facts;
}

std::string members_text(const RunPlan& run_plan) {
  const size_t each = run_plan.members_each();
  if (each == 1) return "one network for each target";
  return fmt::format("{} members{}, with the seeds {} to {}; the model takes {}", each,
                     run_plan.plans.size() > 1 ? " for each target" : "", *run_plan.job.seed,
                     *run_plan.job.seed + each - 1,
                     *run_plan.job.ensemble.combine == Combine::mean ? "their mean" : "the best");
}

}  // namespace

std::vector<Fact> describe(const RunPlan& run_plan, const Device& device, bool is_alone) {
  std::vector<Fact> facts = facts_of_plans(run_plan, device, is_alone);
  if (run_plan.members() == 1) return facts;
  facts.insert(std::ranges::find(facts, "training", &Fact::topic),
               {"ensemble", members_text(run_plan)});
  return facts;
}

}  // namespace nnrun
