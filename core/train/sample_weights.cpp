#include "train/sample_weights.hpp"

#include <cmath>
#include <numeric>

namespace nnrun {
namespace {

double sample_weight_of(const Split& split, const Sequence& rows, int64_t warmup,
                        bool counts_targets = false) {
  if (split.sequences.empty() && split.weights.empty() && split.missing_targets == 0) {
    const size_t targets = split.classes.empty() ? split.targets.columns() : 1;
    return static_cast<double>(rows.length * targets);
  }
  double total = 0;
  for (size_t row = rows.first + warmup; row < rows.end(); ++row) {
    double targets = split.classes.empty() || split.classes[row] < 0 ? 0 : 1;
    for (size_t column = 0; column < split.targets.columns(); ++column) {
      if (!std::isnan(split.targets.at(row, column))) ++targets;
    }
    const double weight = split.weights.empty() ? 1 : split.weights.at(row, 0);
    total += counts_targets && weight != 0 ? targets : targets * weight;
  }
  return total;
}

}  // namespace

std::vector<double> example_sample_weights(const Spec& spec, bool counts_targets) {
  const bool are_windows = spec.network->takes_sequences();
  std::vector<double> sample_weights(spec.examples());
  for (size_t example = 0; example < sample_weights.size(); ++example) {
    sample_weights[example] = sample_weight_of(
        spec.data->train, are_windows ? spec.data->windows[example] : Sequence{example, 1},
        spec.network->timing().warmup, counts_targets);
  }
  return sample_weights;
}

std::vector<double> minibatch_sample_weights(const Spec& spec) {
  if (spec.data->class_weights.empty() && !spec.data->schema.forecast)
    return example_sample_weights(spec);
  const double mean = training_sample_weight(spec) / static_cast<double>(spec.examples());
  return std::vector(spec.examples(), mean);
}

double total_sample_weight(const Split& split, int64_t warmup) {
  if (split.sequences.empty()) return sample_weight_of(split, {0, split.rows}, 0);
  double total = 0;
  for (const Sequence& sequence : split.sequences)
    total += sample_weight_of(split, sequence, warmup);
  return total;
}

double training_sample_weight(const Spec& spec, bool counts_targets) {
  if (!spec.network->takes_sequences())
    return sample_weight_of(spec.data->train, {0, spec.data->train.rows}, 0, counts_targets);
  const std::vector<double> sample_weights = example_sample_weights(spec, counts_targets);
  return std::accumulate(sample_weights.begin(), sample_weights.end(), 0.0);
}

}  // namespace nnrun
