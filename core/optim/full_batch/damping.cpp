#include "optim/full_batch/damping.hpp"

#include <algorithm>
#include <cmath>

namespace nnrun::lm {

void DampingSearch::begin(int64_t age) {
  const std::span<const double> readings = readings_;
  is_accepted_ = false;
  stop.clear();
  const double errors = readings[Readings::squared_errors];
  const double weights = readings[Readings::squared_weights];
  // Afterwards the loss is the last accepted trial's, which is rounded as the next trials' are.
  if (age == 0) scalars[loss] = errors / sample_weight_;

  // To an untrained network the signal is noise too, and the decay would remove its weights. To one
  // that plain steps have taken too far, the noise is signal.
  constexpr int64_t most_plain_iterations = 5;
  // One step can go far below this loss, so the first estimate takes it as the noise.
  const double enough = problem_ ? problem_->variance / 4 : 0;
  const bool lacks_evidence = problem_ && (age == 0 || scalars[gamma] == 0);
  is_warming_up_ = lacks_evidence && age < most_plain_iterations && scalars[loss] > enough;
  const bool starts_evidence = lacks_evidence && !is_warming_up_;
  if (age == 0 || starts_evidence) scalars[mu] = settings_.mu;

  // As in MATLAB, plain mu is held against the mean of J'J, and the Bayesian one against beta J'J.
  Evidence evidence{.noise = sample_weight_};
  if (problem_ && !is_warming_up_) {
    evidence = starts_evidence
                   ? first_evidence(*problem_, std::max(errors, enough * sample_weight_), weights)
                   : next_evidence(*problem_, {scalars[gamma], scalars[decay], scalars[noise]},
                                   errors, weights, readings[Readings::inverse_trace]);
  }
  scalars[gamma] = evidence.gamma;
  scalars[decay] = evidence.decay;
  scalars[noise] = evidence.noise;
  objective_ = objective(scalars[loss], weights);
  is_over = !std::isfinite(scalars[loss]);
  set_damping();
}

void DampingSearch::judge(std::span<const double> readings) {
  constexpr double least_mu = 1e-20;  // From 0 it could never rise again.
  const double trial_loss = readings[Readings::trial_loss];
  // A NaN fails the comparison. So does an infinite weight, even with a decay of 0.
  is_accepted_ = objective(trial_loss, readings[Readings::trial_squared_weights]) < objective_;
  if (is_accepted_) scalars[loss] = trial_loss;
  const double gradient = 2 * std::sqrt(readings[Readings::squared_gradient]);
  stop = goals_.reached(scalars[loss], gradient);

  const double next = scalars[mu] * (is_accepted_ ? settings_.decrease : settings_.increase);
  if (next > settings_.most && !is_accepted_) {
    if (stop.empty()) stop = "mu_max";
  } else {
    scalars[mu] = std::max(next, least_mu);
  }
  is_over = is_accepted_ || !stop.empty();
  if (is_warming_up_) stop.clear();
  if (!is_over) set_damping();
}

void DampingSearch::write(std::span<double> controls) const {
  controls[Control::decay] = scalars[decay];
  controls[Control::damping] = damping_;
  controls[Control::accepted] = is_accepted_ ? 1 : 0;
}

}  // namespace nnrun::lm
