#include "report/metrics.hpp"

#include <algorithm>
#include <cmath>

namespace nnrun {
namespace {

struct Errors {
  double count = 0, squares = 0, sizes = 0;

  void add(double error) {
    ++count;
    squares += error * error;
    sizes += std::abs(error);
  }
  Scores scores() const { return {{"rmse", std::sqrt(squares / count)}, {"mae", sizes / count}}; }
};

void score_numbers(Metrics& metrics, const Scoring& scoring, std::span<const double> outputs) {
  const auto& [schema, split, is_scored] = scoring;
  Errors overall;
  std::vector<Errors> each(schema.targets.size());
  for (size_t cell = 0; cell < outputs.size(); ++cell) {
    if (std::isnan(split.measured[cell]) || !is_scored[cell / each.size()]) continue;
    const size_t target = cell % each.size();
    const double error = schema.targets[target].scaling.undo(outputs[cell]) - split.measured[cell];
    overall.add(error);
    each[target].add(error);
  }
  metrics.overall = overall.scores();
  metrics.cells = overall.count;
  for (size_t target = 0; target < each.size(); ++target) {
    metrics.per_target.emplace_back(schema.targets[target].name, each[target].scores());
  }
}

void score_classes(Metrics& metrics, const Scoring& scoring, std::span<const double> outputs) {
  const auto& [schema, split, is_scored] = scoring;
  const size_t width = schema.labels.size();
  double right = 0, count = 0;
  for (size_t row = 0; row < split.rows; ++row) {
    if (split.classes[row] < 0 || !is_scored[row]) continue;
    ++count;
    const auto own = outputs.subspan(row * width, width);
    if (!std::isnan(own[0]) && std::cmp_equal(likeliest_class(own), split.classes[row])) ++right;
  }
  metrics.overall = {{"accuracy", right / count}};
  metrics.per_target = {{schema.targets.front().name, metrics.overall}};
}

}  // namespace

Metrics measure(std::string name, const Scoring& scoring, std::span<const double> outputs) {
  Metrics metrics{std::move(name), scoring.split.rows};
  (scoring.schema.task == Task::regression ? score_numbers : score_classes)(metrics, scoring,
                                                                            outputs);
  return metrics;
}

void add_one_step(Metrics& metrics, const Scoring& scoring, std::span<const double> outputs) {
  const Metrics open = measure(metrics.split, scoring, outputs);
  const auto add = [](Scores& to, const Scores& from) {
    to.emplace_back("one_step_rmse", from.front().second);
  };
  add(metrics.overall, open.overall);
  for (size_t target = 0; target < open.per_target.size(); ++target) {
    add(metrics.per_target[target].second, open.per_target[target].second);
  }
}

void pool(Metrics& metrics, const Metrics& more) {
  metrics.rows = std::max(metrics.rows, more.rows);
  metrics.per_target.insert(metrics.per_target.end(), more.per_target.begin(),
                            more.per_target.end());
  if (more.cells == 0) return;
  const double before = std::exchange(metrics.cells, metrics.cells + more.cells);
  const auto mean = [&](double ours, double theirs) {
    return before == 0 ? theirs : (before * ours + more.cells * theirs) / metrics.cells;
  };
  for (size_t index = 0; auto& [name, ours] : metrics.overall) {
    const double theirs = more.overall.at(index++).second;
    ours =
        name.ends_with("rmse") ? std::sqrt(mean(ours * ours, theirs * theirs)) : mean(ours, theirs);
  }
}

size_t likeliest_class(std::span<const double> probabilities) {
  return std::ranges::max_element(probabilities) - probabilities.begin();
}

}  // namespace nnrun
