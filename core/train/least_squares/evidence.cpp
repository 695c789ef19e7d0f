#include "train/least_squares/evidence.hpp"

#include <algorithm>
#include <cmath>

namespace nnrun::lm {
namespace {

double count_targets(const Split& split, const Sequence& rows, size_t warmup) {
  double count = 0;
  for (size_t row = rows.first + warmup; row < rows.end(); ++row) {
    if (!split.weights.empty() && split.weights.at(row, 0) == 0) continue;
    for (size_t column = 0; column < split.targets.columns(); ++column) {
      if (!std::isnan(split.targets.at(row, column))) ++count;
    }
  }
  return count;
}

double variance_of(const Matrix& targets) {
  double squares = 0, all = 0;
  for (size_t column = 0; column < targets.columns(); ++column) {
    double count = 0, mean = 0;
    for (size_t row = 0; row < targets.rows(); ++row) {
      const double value = targets.at(row, column), before = value - mean;
      if (std::isnan(value)) continue;
      mean += before / ++count;
      squares += before * (value - mean);
    }
    all += count;
  }
  return squares / all;
}

/// A perfect fit, or weights of zero, say nothing new.
Evidence estimate(const Problem& problem, Evidence evidence, double errors, double weights) {
  const double noise = 2 * errors / (problem.targets - evidence.gamma);
  const double decay = noise * evidence.gamma / (2 * weights);
  return std::isnormal(decay) ? Evidence{evidence.gamma, decay, noise} : evidence;
}

}  // namespace

Problem::Problem(const Plan& plan)
    : weights(static_cast<double>(plan.network.parameter_count())),
      variance(variance_of(plan.data.train.targets)) {
  const Split& train = plan.data.train;
  if (!plan.network.takes_sequences()) {
    targets = count_targets(train, {0, train.rows}, 0);
    return;
  }
  for (const Sequence& window : plan.data.windows) {
    targets += count_targets(train, window, plan.network.timing().warmup);
  }
}

// The paper starts with all weights, which leaves no targets for the noise where there are few.
Evidence first_evidence(const Problem& problem, double errors, double weights) {
  return estimate(problem, {std::min(problem.weights, problem.targets / 2)}, errors, weights);
}

Evidence next_evidence(const Problem& problem, const Evidence& last, double errors, double weights,
                       double inverse_trace) {
  // It lies below the rank of J, unless rounding has swamped the decay.
  Evidence next = last;
  const double gamma = problem.weights - last.decay * inverse_trace;
  if (gamma > 0 && gamma < problem.targets) next.gamma = gamma;
  next = estimate(problem, next, errors, weights);
  // With no target to spare, the noise is nearly 0 / 0, and a leap of the decay wipes out the
  // weights for good.
  const double most = 2 * last.decay;
  if (problem.targets - next.gamma >= 1 || next.decay <= most || most == 0) return next;
  return {next.gamma, most, next.noise * (most / next.decay)};
}

}  // namespace nnrun::lm
