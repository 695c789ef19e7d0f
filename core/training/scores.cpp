#include "training/scores.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "training/answers.hpp"

namespace nnrun {
namespace {

constexpr std::array split_names{"train", "validation", "test"};

/// With few rows, one target may have a split that another lacks.
void pool_by_split(std::vector<Metrics>& all, Metrics more) {
  const auto rank = [](const Metrics& it) { return std::ranges::find(split_names, it.split); };
  const auto place = std::ranges::lower_bound(all, rank(more), {}, rank);
  if (place != all.end() && place->split == more.split) return pool(*place, more);
  all.insert(place, std::move(more));
}

}  // namespace

void add_metrics(Summary& summary, const Plan& plan, const Evaluator& evaluator,
                 const Committee& committee, std::vector<double> train_outputs) {
  const auto splits = splits_of(plan.data);
  for (size_t part = 0; part < splits.size(); ++part) {
    const Split& split = *splits[part];
    if (split.rows == 0) continue;
    const auto outputs_in = [&](FeedbackMode mode) {
      return evaluator.mean_of(committee.members, part, mode).means();
    };
    const std::vector<double> outputs =
        part == 0 ? std::exchange(train_outputs, {}) : outputs_in(FeedbackMode::closed);
    if (const auto place = find_blow_up(plan.network, split.sequences, outputs)) {
      summary.warnings.push_back(
          fmt::format("the simulation of the {} rows blows up at {}", split_names[part], *place));
    }
    const int64_t from_step = &split == &plan.data.test ? *plan.job.data.score_from : 1;
    const Scoring scoring{plan.data.schema, split,
                          answered_rows(plan.network, split.rows, split.sequences, from_step)};
    Metrics metrics = measure(split_names[part], scoring, outputs);
    if (plan.network.has_feedback()) add_one_step(metrics, scoring, outputs_in(FeedbackMode::open));
    pool_by_split(summary.metrics, std::move(metrics));
  }
}

}  // namespace nnrun
