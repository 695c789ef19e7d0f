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

/// From one row's outputs to the next's.
size_t stride_of(const Schema& schema, std::span<const double> outputs) {
  return outputs.size() > schema.output_width() ? schema.output_width() : 0;
}

/// Calls `visit(row, target, measured)` for each scored cell.
void for_each_number(const Scoring& scoring, const auto& visit) {
  const size_t width = scoring.schema.targets.size();
  for (size_t row = 0; row < scoring.split.rows; ++row) {
    for (size_t target = 0; target < width && scoring.is_scored[row]; ++target) {
      const double measured = scoring.split.measured[row * width + target];
      if (!std::isnan(measured)) visit(row, target, measured);
    }
  }
}

void score_numbers(Metrics& metrics, const Scoring& scoring, std::span<const double> outputs) {
  const Schema& schema = scoring.schema;
  const size_t stride = stride_of(schema, outputs);
  Errors overall;
  std::vector<Errors> each(schema.targets.size());
  for_each_number(scoring, [&](size_t row, size_t target, double measured) {
    const double error =
        schema.targets[target].scaling.undo(outputs[row * stride + target]) - measured;
    overall.add(error);
    each[target].add(error);
  });
  metrics.overall = overall.scores();
  metrics.cells = overall.count;
  for (size_t target = 0; target < each.size(); ++target) {
    metrics.per_target.emplace_back(schema.targets[target].name, each[target].scores());
  }
}

void score_classes(Metrics& metrics, const Scoring& scoring, std::span<const double> outputs) {
  double right = 0, count = 0;
  for_each_verdict(scoring, outputs, [&](size_t actual, size_t predicted) {
    ++count;
    if (actual == predicted) ++right;
  });
  metrics.overall = {{"accuracy", right / count}};
  metrics.per_target = {{scoring.schema.targets.front().name, metrics.overall}};
}

}  // namespace

bool Scoring::has_anything() const {
  const size_t width = schema.targets.size();
  for (size_t cell = 0; cell < split.rows * width; ++cell) {
    const bool has_target = schema.task == Task::regression ? !std::isnan(split.measured[cell])
                                                            : split.classes[cell] >= 0;
    if (has_target && is_scored[cell / width]) return true;
  }
  return false;
}

void for_each_verdict(const Scoring& scoring, std::span<const double> outputs,
                      const std::function<void(size_t actual, size_t predicted)>& visit) {
  const size_t width = scoring.schema.labels.size(), stride = stride_of(scoring.schema, outputs);
  std::optional<size_t> predicted;
  for (size_t row = 0; row < scoring.split.rows; ++row) {
    if (scoring.split.classes[row] < 0 || !scoring.is_scored[row]) continue;
    const auto own = outputs.subspan(row * stride, width);
    if (!predicted || stride > 0) predicted = std::isnan(own[0]) ? width : likeliest_class(own);
    visit(scoring.split.classes[row], *predicted);
  }
}

std::vector<double> trivial_outputs(const Scoring& training) {
  const Schema& schema = training.schema;
  std::vector<double> counts(schema.output_width()), means = counts;
  if (schema.task == Task::classification) {
    for_each_verdict(training, means, [&](size_t actual, size_t) { ++counts[actual]; });
    return counts;
  }
  for_each_number(training, [&](size_t, size_t target, double measured) {
    ++counts[target];
    means[target] += measured;
  });
  for (size_t target = 0; target < means.size(); ++target) {
    means[target] = schema.targets[target].scaling.apply(means[target] / counts[target]);
  }
  return means;
}

Metrics measure(const Scoring& scoring, std::span<const double> outputs) {
  Metrics metrics{scoring.name, scoring.split.rows};
  (scoring.schema.task == Task::regression ? score_numbers : score_classes)(metrics, scoring,
                                                                            outputs);
  return metrics;
}

void add_one_step(Metrics& metrics, const Scoring& scoring, std::span<const double> outputs) {
  const Metrics open = measure(scoring, outputs);
  const auto add = [](Scores& to, const Scores& from) {
    to.emplace_back("one_step_rmse", main_score(from));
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
