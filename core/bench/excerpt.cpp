#include "bench/excerpt.hpp"

#include <algorithm>

namespace nnrun::bench {
namespace {

constexpr int64_t batches_in_excerpt = 32;

void keep_first_rows(Split& split, size_t rows) {
  split.rows = std::min(split.rows, rows);
  for (Matrix* matrix : {&split.inputs, &split.targets, &split.weights}) {
    *matrix = matrix->first_rows(rows);
  }
  split.measured.resize(split.rows * split.targets.columns());
  split.classes.resize(std::min(split.classes.size(), rows));
}

}  // namespace

std::optional<RunPlan> excerpt_of(const RunPlan& run_plan) {
  const Plan& whole = run_plan.plans.front();
  const bool has_loose_rows = whole.rule != nullptr && whole.data.train.sequences.empty();
  if (!has_loose_rows || whole.steps() < 2 * batches_in_excerpt) return std::nullopt;
  RunPlan excerpt = run_plan;
  for (Plan& plan : excerpt.plans) {
    keep_first_rows(plan.data.train, batches_in_excerpt * plan.batch());
    plan.data.validation = plan.data.test = {};
  }
  return excerpt;
}

}  // namespace nnrun::bench
