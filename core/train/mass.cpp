#include "train/mass.hpp"

#include <cmath>
#include <numeric>

namespace nnrun {
namespace {

double row_mass(const Split& split, size_t row) {
  double targets = split.classes.empty() || split.classes[row] < 0 ? 0 : 1;
  for (size_t column = 0; column < split.targets.columns(); ++column) {
    if (!std::isnan(split.targets.at(row, column))) ++targets;
  }
  return split.weights.empty() ? targets : targets * split.weights.at(row, 0);
}

double sequence_mass(const Split& split, const Sequence& sequence, int64_t warmup) {
  double mass = 0;
  for (size_t row = sequence.first + warmup; row < sequence.end(); ++row) {
    mass += row_mass(split, row);
  }
  return mass;
}

}  // namespace

std::vector<double> example_masses(const Plan& plan) {
  const Split& train = plan.data.train;
  const bool are_windows = plan.network.takes_sequences();
  std::vector<double> masses(plan.examples());
  for (size_t example = 0; example < masses.size(); ++example) {
    masses[example] =
        are_windows ? sequence_mass(train, plan.data.windows[example], plan.network.timing().warmup)
                    : row_mass(train, example);
  }
  return masses;
}

double total_mass(const Split& split, int64_t warmup) {
  if (split.sequences.empty()) return sequence_mass(split, {0, split.rows}, 0);
  double total = 0;
  for (const Sequence& sequence : split.sequences) total += sequence_mass(split, sequence, warmup);
  return total;
}

double training_mass(const Plan& plan) {
  const std::vector<double> masses = example_masses(plan);
  return std::accumulate(masses.begin(), masses.end(), 0.0);
}

}  // namespace nnrun
