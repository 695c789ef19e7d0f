#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "data/dataset.hpp"
#include "run/report/number_scores.hpp"
#include "train/outputs.hpp"

namespace nnrun {

/// By the names that docs/scores.md gives them. NaN where there was nothing to score.
using Scores = std::vector<std::pair<std::string, double>>;

/// The RMSE or the accuracy.
inline double main_score(const Scores& scores) { return scores.front().second; }

/// NaN if there is none.
double score_named(const Scores& scores, std::string_view name);

/// Every row counts alike, whatever its weight. Missing targets are left out.
struct Metrics {
  std::string split;
  size_t rows = 0;
  Scores overall;
  std::vector<std::pair<std::string, Scores>> per_target;
  double cells = 0;           ///< How many numbers were scored
  double measured_total = 0;  ///< Their sum
  bool has_totals =
      true;  ///< No measured value is negative, so the error of the total says something
  /// For each column of labels, the scores of each class.
  std::map<std::string, std::vector<std::pair<std::string, Scores>>> per_class;
  /// For each target of a forecast, the errors of each step ahead.
  std::vector<std::pair<std::string, std::vector<Scores>>> by_horizon;
  /// Targets whose predictions ignore the rows, each with its `NumberScorer::deadness`.
  std::vector<std::pair<std::string, std::string>> dead;
};

struct Scoring {
  const char* name;  ///< Of the split
  const Schema& schema;
  const Split& split;
  std::vector<bool> is_scored;  ///< For each row
  /// Names a class, be it one that no training row has.
  std::function<std::string(size_t)> label_of;
  std::vector<double> on_above;  ///< As a `Dataset` has it, or empty

  /// In the user's units, or a class's index. NaN for an empty cell.
  double measured(size_t row, size_t target) const;
  /// Whether the row is scored, and has a target.
  bool counts(size_t row) const;
  bool has_anything() const;
};

/// From rows of a network's outputs to rows x targets: numbers in the user's units, or the index of
/// the likeliest class, or NaN for none.
std::vector<double> predictions_of(const Schema& schema, std::span<const double> outputs);

/// Sums a split's errors, a block of rows at a time and in their order.
class Scorer {
 public:
  /// The scoring outlives it.
  explicit Scorer(const Scoring& scoring);

  /// `predictions_of` the rows from `first_row` on, and for classes their probabilities.
  void add(size_t first_row, std::span<const double> predictions,
           std::span<const double> probabilities = {});
  Metrics metrics() const;

 private:
  void add_numbers(Metrics& metrics) const;
  void add_classes(Metrics& metrics) const;

  const Scoring& scoring_;
  ErrorSums overall_;
  std::vector<NumberScorer> numbers_;
  std::vector<ErrorSums> steps_;  ///< For each output of a forecast
  std::optional<ClassScorer> classes_;
};

/// One for each dead output. With `training`, those of the training rows come first.
std::vector<std::string> dead_output_warnings(const Metrics& metrics, const Metrics* training);

/// Adds "one_step_rmse", from the metrics of an open loop.
void add_one_step(Metrics& metrics, const Metrics& open);

/// Adds the scores of other targets on the same split.
void pool(Metrics& metrics, const Metrics& more);

}  // namespace nnrun
