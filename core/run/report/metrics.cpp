#include "run/report/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace nnrun {

double Scoring::measured(size_t row, size_t target) const {
  if (schema.task == Task::regression) return split.measured[row * schema.targets.size() + target];
  return split.classes[row] < 0 ? std::nan("") : split.classes[row];
}

bool Scoring::counts(size_t row) const {
  for (size_t target = 0; is_scored[row] && target < schema.targets.size(); ++target) {
    if (!std::isnan(measured(row, target))) return true;
  }
  return false;
}

bool Scoring::has_anything() const {
  return std::ranges::any_of(std::views::iota(size_t{0}, split.rows),
                             [&](size_t row) { return counts(row); });
}

std::vector<double> predictions_of(const Schema& schema, std::span<const double> outputs) {
  const size_t width = schema.output_width();
  std::vector<double> predictions;
  predictions.reserve(outputs.size() / width * schema.targets.size());
  for (; !outputs.empty(); outputs = outputs.subspan(width)) {
    if (schema.task == Task::classification) {
      const auto likeliest = static_cast<double>(likeliest_class(outputs.first(width)));
      predictions.push_back(std::isnan(outputs[0]) ? outputs[0] : likeliest);
      continue;
    }
    for (size_t target = 0; target < width; ++target) {
      predictions.push_back(schema.targets[target].prediction(outputs[target]));
    }
  }
  return predictions;
}

void Scorer::Errors::add(double predicted, double measured) {
  const double error = predicted - measured;
  ++count;
  squares += error * error;
  sizes += std::abs(error);
  hits += error == 0 ? 1 : 0;
}

Scores Scorer::Errors::scores(Task task) const {
  if (task == Task::classification) return {{"accuracy", hits / count}};
  return {{"rmse", std::sqrt(squares / count)}, {"mae", sizes / count}};
}

void Scorer::add(size_t first_row, std::span<const double> predictions) {
  const size_t width = each_.size();
  for (size_t row = first_row; !predictions.empty();
       ++row, predictions = predictions.subspan(width)) {
    for (size_t target = 0; target < width && scoring_.is_scored[row]; ++target) {
      const double measured = scoring_.measured(row, target);
      if (std::isnan(measured)) continue;
      overall_.add(predictions[target], measured);
      each_[target].add(predictions[target], measured);
    }
  }
}

Metrics Scorer::metrics() const {
  const Schema& schema = scoring_.schema;
  Metrics metrics{scoring_.name, scoring_.split.own_rows, overall_.scores(schema.task)};
  metrics.cells = overall_.count;
  for (size_t target = 0; target < each_.size(); ++target) {
    metrics.per_target.emplace_back(schema.targets[target].name, each_[target].scores(schema.task));
  }
  return metrics;
}

void add_one_step(Metrics& metrics, const Metrics& open) {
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

}  // namespace nnrun
