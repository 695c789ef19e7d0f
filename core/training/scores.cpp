#include "training/scores.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "training/answers.hpp"

namespace nnrun {

void add_metrics(Summary& summary, const Plan& plan, const Evaluator& evaluator,
                 const EpochLoop& loop) {
  constexpr const char* names[] = {"train", "validation", "test"};
  const auto splits = splits_of(plan.data);
  for (size_t part = 0; part < splits.size(); ++part) {
    const Split& split = *splits[part];
    if (split.rows == 0) continue;
    const std::vector<double> outputs = evaluator.outputs(part);
    const auto is_finite = [](double output) { return std::isfinite(output); };
    if (const auto place = find_blow_up(plan.network, split.sequences, outputs)) {
      summary.warnings.push_back(
          fmt::format("the simulation of the {} rows blows up at {}", names[part], *place));
    } else if (part == 0 && !std::ranges::all_of(outputs, is_finite)) {
      loop.diverge(summary.best_epoch, "an output for a training row is");
    }
    const int64_t from_step = &split == &plan.data.test ? *plan.job.data.score_from : 1;
    const Scoring scoring{plan.data.schema, split,
                          answered_rows(plan.network, split.rows, split.sequences, from_step)};
    Metrics& metrics = summary.metrics.emplace_back(measure(names[part], scoring, outputs));
    if (plan.network.has_feedback()) {
      add_one_step(metrics, scoring, evaluator.outputs(part, FeedbackMode::open));
    }
  }
}

}  // namespace nnrun
