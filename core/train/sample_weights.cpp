#include "train/sample_weights.hpp"

#include <cmath>
#include <numeric>

namespace nnrun {
namespace {

double row_sample_weight(const Split& split, size_t row) {
  double targets = split.classes.empty() || split.classes[row] < 0 ? 0 : 1;
  for (size_t column = 0; column < split.targets.columns(); ++column) {
    if (!std::isnan(split.targets.at(row, column))) ++targets;
  }
  return split.weights.empty() ? targets : targets * split.weights.at(row, 0);
}

double sequence_sample_weight(const Split& split, const Sequence& sequence, int64_t warmup) {
  double sample_weight = 0;
  for (size_t row = sequence.first + warmup; row < sequence.end(); ++row) {
    sample_weight += row_sample_weight(split, row);
  }
  return sample_weight;
}

}  // namespace

std::vector<double> example_sample_weights(const Spec& spec) {
  const Split& train = spec.data->train;
  const bool are_windows = spec.network->takes_sequences();
  std::vector<double> sample_weights(spec.examples());
  for (size_t example = 0; example < sample_weights.size(); ++example) {
    sample_weights[example] = are_windows
                                  ? sequence_sample_weight(train, spec.data->windows[example],
                                                           spec.network->timing().warmup)
                                  : row_sample_weight(train, example);
  }
  return sample_weights;
}

double total_sample_weight(const Split& split, int64_t warmup) {
  if (split.sequences.empty()) return sequence_sample_weight(split, {0, split.rows}, 0);
  double total = 0;
  for (const Sequence& sequence : split.sequences)
    total += sequence_sample_weight(split, sequence, warmup);
  return total;
}

double training_sample_weight(const Spec& spec) {
  const std::vector<double> sample_weights = example_sample_weights(spec);
  return std::accumulate(sample_weights.begin(), sample_weights.end(), 0.0);
}

}  // namespace nnrun
