#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "data/dataset.hpp"

namespace nnrun {

/// "rmse" and "mae" in the user's units, or "accuracy". NaN where there was nothing to score.
using Scores = std::vector<std::pair<std::string, double>>;

/// Every row counts alike, whatever its weight. Missing targets are left out.
struct Metrics {
  std::string split;
  size_t rows = 0;
  Scores overall;
  std::vector<std::pair<std::string, Scores>> per_target;
  double cells = 0;  ///< How many numbers were scored
};

struct Scoring {
  const Schema& schema;
  const Split& split;
  std::vector<bool> is_scored;  ///< For each row
};

/// `outputs` are the network's for the split's rows: scaled targets, or probabilities.
Metrics measure(std::string name, const Scoring& scoring, std::span<const double> outputs);
/// Adds "one_step_rmse", from the outputs of an open loop.
void add_one_step(Metrics& metrics, const Scoring& scoring, std::span<const double> outputs);

/// Adds the scores of other numeric targets on the same split.
void pool(Metrics& metrics, const Metrics& more);

/// The first of the most probable.
size_t likeliest_class(std::span<const double> probabilities);

}  // namespace nnrun
