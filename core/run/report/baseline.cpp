#include "run/report/baseline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace nnrun {

size_t Baseline::held_out() const {
  size_t split = metrics.size() - 1;
  while (split > 0 && metrics[split].cells == 0) --split;
  return split;
}

bool Baseline::is_beaten(const Scores& model, const Scores& own) const {
  if (has_class_weights) return score_named(model, "f1") > score_named(own, "f1");
  return task == Task::regression ? main_score(model) < main_score(own)
                                  : main_score(model) > main_score(own);
}

std::string Baseline::shortfall(const Metrics& model) const {
  constexpr size_t most_named = 5;
  const Metrics& own = metrics[held_out()];
  std::vector<std::string> targets;
  for (size_t target = 0; const auto& [name, scores] : own.per_target) {
    const bool is_short = !is_beaten(model.per_target[target++].second, scores);
    if (is_short && !std::isnan(main_score(scores))) targets.push_back(name);
  }
  if (targets.empty()) return "";
  std::string whose;
  if (const size_t count = targets.size(); count < own.per_target.size()) {
    targets.resize(std::min(count, most_named));
    whose = fmt::format(" for {}{}", fmt::join(targets, ", "),
                        count > most_named ? fmt::format(" and {} more", count - most_named) : "");
  }
  return fmt::format("the model doesn't beat the baseline on the {} rows{}", own.split, whose);
}

std::vector<double> class_shares(const Scoring& training) {
  std::vector<double> shares(training.schema.labels.size());
  double count = 0;
  for (size_t row = 0; row < training.split.rows && !shares.empty(); ++row) {
    if (!training.counts(row)) continue;
    ++count;
    if (const auto label = static_cast<size_t>(training.split.classes[row]); label < shares.size())
      ++shares[label];
  }
  for (double& share : shares) share /= std::max(count, 1.0);
  return shares;
}

std::vector<double> constant_prediction(const Scoring& training) {
  const Schema& schema = training.schema;
  if (schema.task == Task::classification) return predictions_of(schema, class_shares(training));
  std::vector<double> counts(schema.targets.size()), means = counts;
  for (size_t row = 0; row < training.split.rows; ++row) {
    for (size_t target = 0; target < means.size() && training.is_scored[row]; ++target) {
      const double measured = training.measured(row, target);
      if (std::isnan(measured)) continue;
      ++counts[target];
      means[target] += measured;
    }
  }
  for (size_t target = 0; target < means.size(); ++target) means[target] /= counts[target];
  return means;
}

Metrics measure_constant(const Scoring& scoring, std::span<const double> prediction,
                         std::span<const double> probabilities) {
  Scorer scorer(scoring);
  for (size_t row = 0; row < scoring.split.rows; ++row) scorer.add(row, prediction, probabilities);
  return scorer.metrics();
}

}  // namespace nnrun
