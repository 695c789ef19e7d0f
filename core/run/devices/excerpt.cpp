#include "run/devices/excerpt.hpp"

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

std::optional<SessionPlan> excerpt_of(const SessionPlan& session) {
  const Plan& whole = session.plans.front();
  const bool has_loose_rows =
      whole.optimizer->rule != nullptr && whole.data().train.sequences.empty();
  if (!has_loose_rows || whole.steps < 2 * batches_in_excerpt) return std::nullopt;
  std::vector<Spec> members;
  for (const Plan& plan : session.plans) {
    const auto data = std::make_shared<Dataset>(plan.data());
    keep_first_rows(data->train, batches_in_excerpt * plan.batch);
    data->validation = data->test = {};
    for (const Spec& member : plan.members) members.emplace_back(member).data = data;
  }
  return SessionPlan(std::move(members));
}

}  // namespace nnrun::bench
