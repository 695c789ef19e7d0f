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

/// For each of `splits_of` its data.
std::vector<Scoring> scorings_of(const Plan& plan) {
  std::vector<Scoring> scorings;
  for (const Split* split : splits_of(plan.data)) {
    const int64_t from_step = split == &plan.data.test ? *plan.job.data.score_from : 1;
    scorings.push_back({split_names[scorings.size()], plan.data.schema, *split,
                        answered_rows(plan.network, split->rows, split->sequences, from_step)});
  }
  return scorings;
}

}  // namespace

std::optional<std::string> find_blow_up(const Plan& plan, const Split& split,
                                        std::span<const double> outputs) {
  if (!plan.network.has_feedback()) return find_blow_up(plan.network, split.sequences, outputs);
  const double most = std::max(far_beyond(plan.data.train.targets), far_beyond(split.targets));
  return find_blow_up(plan.network, split.sequences, outputs, most);
}

void add_scores(Summary& summary, Findings& findings, const Plan& plan, const Evaluator& evaluator,
                const Committee& committee, std::vector<double> train_outputs) {
  const std::vector<Scoring> scorings = scorings_of(plan);
  const std::vector<double> trivial = trivial_outputs(scorings.front());
  const Schema& schema = plan.data.schema;
  if (schema.task == Task::classification)
    findings.majority = schema.labels[likeliest_class(trivial)];
  // Plots show the split that training saw least of.
  size_t plotted = scorings.size() - 1;
  while (plotted > 0 && !scorings[plotted].has_anything()) --plotted;
  for (size_t part = 0; part < scorings.size(); ++part) {
    const Scoring& scoring = scorings[part];
    if (scoring.split.rows == 0) continue;
    const auto outputs_in = [&](FeedbackMode mode) {
      return evaluator.mean_of(committee.members, part, mode).means();
    };
    const std::vector<double> outputs =
        part == 0 ? std::exchange(train_outputs, {}) : outputs_in(FeedbackMode::closed);
    if (const auto place = find_blow_up(plan, scoring.split, outputs)) {
      summary.warnings.push_back(
          fmt::format("the simulation of the {} rows blows up at {}", scoring.name, *place));
    }
    Metrics metrics = measure(scoring, outputs), baseline = measure(scoring, trivial);
    if (part == plotted) findings.add_plots(scoring, outputs, metrics, baseline);
    if (plan.network.has_feedback()) add_one_step(metrics, scoring, outputs_in(FeedbackMode::open));
    pool_by_split(summary.metrics, std::move(metrics));
    pool_by_split(findings.baselines, std::move(baseline));
  }
}

}  // namespace nnrun
