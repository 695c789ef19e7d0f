#include "optim/full_batch/evidence.hpp"

#include <algorithm>
#include <cmath>

namespace nnrun::lm {
namespace {

/// A perfect fit, or weights of zero, say nothing new.
Evidence estimate(const Problem& problem, Evidence evidence, double errors, double weights) {
  const double noise = 2 * errors / (problem.targets - evidence.gamma);
  const double decay = noise * evidence.gamma / (2 * weights);
  return std::isnormal(decay) ? Evidence{evidence.gamma, decay, noise} : evidence;
}

}  // namespace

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
