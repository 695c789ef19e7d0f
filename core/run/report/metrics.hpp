#pragma once

#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "data/dataset.hpp"
#include "train/outputs.hpp"

namespace nnrun {

/// "rmse" and "mae" in the user's units, or "accuracy". NaN where there was nothing to score.
using Scores = std::vector<std::pair<std::string, double>>;

/// The RMSE or the accuracy.
inline double main_score(const Scores& scores) { return scores.front().second; }

/// Every row counts alike, whatever its weight. Missing targets are left out.
struct Metrics {
  std::string split;
  size_t rows = 0;
  Scores overall;
  std::vector<std::pair<std::string, Scores>> per_target;
  double cells = 0;  ///< How many numbers were scored
};

struct Scoring {
  const char* name;  ///< Of the split
  const Schema& schema;
  const Split& split;
  std::vector<bool> is_scored;  ///< For each row
  /// Names a class, be it one that no training row has.
  std::function<std::string(size_t)> label_of;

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
  explicit Scorer(const Scoring& scoring)
      : scoring_(scoring), each_(scoring.schema.targets.size()) {}

  /// `predictions_of` the rows from `first_row` on.
  void add(size_t first_row, std::span<const double> predictions);
  Metrics metrics() const;

 private:
  struct Errors {
    double count = 0, squares = 0, sizes = 0, hits = 0;

    void add(double predicted, double measured);
    Scores scores(Task task) const;
  };

  const Scoring& scoring_;
  Errors overall_;
  std::vector<Errors> each_;
};

/// Adds "one_step_rmse", from the metrics of an open loop.
void add_one_step(Metrics& metrics, const Metrics& open);

/// Adds the scores of other numeric targets on the same split.
void pool(Metrics& metrics, const Metrics& more);

}  // namespace nnrun
