#include "train/least_squares/damping.hpp"

#include <algorithm>
#include <cmath>

#include "train/full_batch/settings.hpp"
#include "train/least_squares/lm_programs.hpp"

namespace nnrun::lm {

void DampingSearch::begin(std::span<const double> readings, int64_t age) {
  const double errors = readings[Readings::squared_errors];
  const double weights = readings[Readings::squared_weights];
  // Afterwards the loss is the last accepted trial's, which is rounded as the next trials' are.
  if (age == 0) scalars_[loss] = errors / sample_weight_;

  // To an untrained network the signal is noise too, and the decay would remove its weights. To one
  // that plain steps have taken too far, the noise is signal.
  constexpr int64_t most_plain_iterations = 5;
  // One step can go far below this loss, so the first estimate takes it as the noise.
  const double enough = problem_ != nullptr ? problem_->variance / 4 : 0;
  const bool lacks_evidence = problem_ != nullptr && (age == 0 || scalars_[gamma] == 0);
  is_warming_up_ = lacks_evidence && age < most_plain_iterations && scalars_[loss] > enough;
  const bool starts_evidence = lacks_evidence && !is_warming_up_;
  if (age == 0 || starts_evidence) scalars_[mu] = *train_.mu;

  // As in MATLAB, plain mu is held against the mean of J'J, and the Bayesian one against beta J'J.
  Evidence evidence{.noise = sample_weight_};
  if (problem_ != nullptr && !is_warming_up_) {
    evidence = starts_evidence
                   ? first_evidence(*problem_, std::max(errors, enough * sample_weight_), weights)
                   : next_evidence(*problem_, {scalars_[gamma], scalars_[decay], scalars_[noise]},
                                   errors, weights, readings[Readings::inverse_trace]);
  }
  scalars_[gamma] = evidence.gamma;
  scalars_[decay] = evidence.decay;
  scalars_[noise] = evidence.noise;
  objective_ = objective(scalars_[loss], weights);
  is_over_ = !std::isfinite(scalars_[loss]);
  set_damping();
}

void DampingSearch::judge(std::span<const double> readings) {
  constexpr double least_mu = 1e-20;  // From 0 it could never rise again.
  if (is_over_) return;
  const double trial_loss = readings[Readings::trial_loss];
  // A NaN fails the comparison. So does an infinite weight, even with a decay of 0.
  is_accepted_ = objective(trial_loss, readings[Readings::trial_squared_weights]) < objective_;
  if (is_accepted_) scalars_[loss] = trial_loss;
  const double gradient = 2 * std::sqrt(readings[Readings::squared_gradient]);
  stop_ = reached_target(train_, scalars_[loss], gradient);

  const double next = scalars_[mu] * *(is_accepted_ ? train_.mu_decrease : train_.mu_increase);
  if (next > *train_.mu_max && !is_accepted_) {
    if (stop_.empty()) stop_ = "mu_max";
  } else {
    scalars_[mu] = std::max(next, least_mu);
  }
  is_over_ = is_accepted_ || !stop_.empty();
  if (is_warming_up_) stop_.clear();
  if (!is_over_) set_damping();
}

void DampingSearch::write(std::span<double> control) const {
  control[Control::decay] = scalars_[decay];
  control[Control::damping] = damping_;
  control[Control::accepted] = is_accepted_ ? 1 : 0;
}

}  // namespace nnrun::lm
