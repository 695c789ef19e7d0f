#pragma once

#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "data/dataset.hpp"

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

  /// Whether some scored row has a target.
  bool has_anything() const;
};

/// `outputs` are the network's for the split's rows: scaled targets, or probabilities.
/// One row of them stands for all.
Metrics measure(const Scoring& scoring, std::span<const double> outputs);
/// Adds "one_step_rmse", from the outputs of an open loop.
void add_one_step(Metrics& metrics, const Scoring& scoring, std::span<const double> outputs);

/// The one row of outputs that knows only these rows' targets: their means, or their most common
/// class.
std::vector<double> trivial_outputs(const Scoring& training);

/// Visits each scored row's class and the one it was given: the number of classes for none.
void for_each_verdict(const Scoring& scoring, std::span<const double> outputs,
                      const std::function<void(size_t actual, size_t predicted)>& visit);

/// Adds the scores of other numeric targets on the same split.
void pool(Metrics& metrics, const Metrics& more);

/// The first of the most probable.
size_t likeliest_class(std::span<const double> probabilities);

}  // namespace nnrun
