#pragma once

#include <string>
#include <vector>

#include "run/report/metrics.hpp"

namespace nnrun {

/// What a model must beat: the prediction that knows only the training rows' targets.
struct Baseline {
  Task task = Task::regression;
  std::string label;  ///< The commonest class
  /// Entry for entry beside `Summary::metrics`.
  std::vector<Metrics> metrics;

  /// They give up accuracy on purpose, so F1 then says whether it is beaten.
  bool has_class_weights = false;

  const char* rows = "the training";  ///< Those that it knows

  /// A forecast's repeats so many steps in place of that. 1 is the last value.
  size_t season = 0;

  const char* kind() const {
    if (season > 0) return season == 1 ? "last_value" : "last_season";
    return task == Task::regression ? "mean" : "commonest_class";
  }
  /// "the last value", or "the last 24 steps"
  std::string repeated() const {
    return season == 1 ? "the last value" : "the last " + std::to_string(season) + " steps";
  }
  /// The place among `metrics` of the scored split that training saw least of.
  size_t held_out() const;
  bool is_beaten(const Scores& model, const Scores& own) const;
  /// Names what the model doesn't beat it on, of the held-out split; empty if it beats it on all.
  std::string shortfall(const Metrics& model) const;
};

/// One row of predictions: the targets' means, or the commonest class.
std::vector<double> constant_prediction(const Scoring& training);
/// The share of each of the schema's classes; empty for numbers.
std::vector<double> class_shares(const Scoring& training);
/// Of giving every row that prediction, and those probabilities.
Metrics measure_constant(const Scoring& scoring, std::span<const double> prediction,
                         std::span<const double> probabilities = {});

}  // namespace nnrun
