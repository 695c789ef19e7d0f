#include "dynamics/linear_model.hpp"

#include <algorithm>
#include <cmath>

#include "dynamics/subspace.hpp"
#include "nnrun/math.h"

namespace nnrun::dynamics {
namespace {

/// The mean square of the errors in free runs of `steps`, each after a warm-up. Never NaN.
double free_run_error(const LinearModel& model, const Record& record, size_t warmup, size_t steps) {
  constexpr size_t most_runs = 48, most_steps = 1 << 15;
  const size_t length = std::min(warmup + steps, (record.longest() + warmup + 1) / 2);
  const size_t runs = std::clamp<size_t>(most_steps / length, 4, most_runs);
  std::vector<double> state(model.f.rows()), next, errors(record.outputs);
  double sum = 0, count = 0;
  for (const auto [sequence, first] : moments_of(record, 0, length, runs)) {
    std::ranges::fill(state, 0);
    for (size_t step = 0; step < length; ++step) {
      const std::span<const double> row = record.sequences[sequence].row(first + step);
      std::ranges::copy(model.output_bias.values(), errors.begin());
      add_product(errors, state, model.c);
      add_product(errors, row.first(record.inputs), model.d);
      for (size_t column = record.inputs; double& error : errors) error = row[column++] - error;
      next = state;
      for (size_t index = 0; double& value : next) value += model.state_bias(0, index++);
      add_product(next, state, model.f);
      add_product(next, row.first(record.inputs), model.g);
      if (step < warmup) add_product(next, errors, model.k);
      state.swap(next);
      for (size_t output = 0; step >= warmup && output < errors.size(); ++output, ++count)
        sum += errors[output] * errors[output];
    }
  }
  return sum / count >= 0 ? sum / count : HUGE_VAL;
}

/// Draws all poles towards 0, until none lies outside the unit circle.
void stabilize(LinearModel& model) {
  const Dense unit = Dense::identity(model.f.rows());
  const double radius = spectral_radius(unit + model.f);
  if (radius > 1) model.f = (unit + model.f) * (1 / radius) - unit;
}

/// The steady Kalman gain with a fading memory: the state's error shrinks by at least `fade` a
/// step.
Dense kalman_gain(const SubspaceFit& fit, double fade, size_t steps) {
  const LinearModel& model = fit.model;
  const Dense unit = Dense::identity(model.f.rows()), a = unit + model.f;
  const Dense noise = fit.output_noise + Dense::identity(model.c.columns()) * 1e-9;
  Dense spread = unit, gain = model.k;
  for (size_t step = 0; step < steps; ++step) {
    const Dense seen = model.c.transposed() * spread;
    gain = solve(seen * model.c + noise, seen * a);
    // Joseph's form, which rounding can't make indefinite.
    const Dense kept = a - model.c * gain;
    spread = (kept.transposed() * spread * kept + gain.transposed() * noise * gain) *
                 (1 / (fade * fade)) +
             fit.state_noise + unit * 1e-12;
  }
  return gain;
}

// The optimal steady filter may be too slow to forget its start within the warm-up, and a fast one
// lets noise in. The free runs just after the warm-up decide.
void add_observer(SubspaceFit& fit, const Record& record, size_t time_scale, size_t warmup) {
  LinearModel model = fit.model;
  const size_t steps = std::max<size_t>(time_scale, 8);
  double least = HUGE_VAL;
  for (const double decades : {0, 1, 2, 3, 5, 8}) {
    const double fade =
        nnrun_exp_f64(-2.3 * decades / static_cast<double>(std::max<size_t>(warmup, 4)));
    model.k = kalman_gain(fit, fade, std::clamp<size_t>(2 * warmup, 50, 200));
    const double error = free_run_error(model, record, warmup, steps);
    if (!(error < 0.97 * least)) continue;
    least = error;
    fit.model.k = model.k;
  }
}

std::vector<Horizon> horizons_for(const Record& record, size_t states, size_t time_scale) {
  constexpr size_t most_regressors = 150;
  const size_t fewest = (states + record.outputs - 1) / record.outputs + 1;
  const size_t most = std::max(fewest, most_regressors / (record.width() + record.inputs));
  std::vector<Horizon> horizons;
  for (const size_t block : {size_t{1}, time_scale / 64, time_scale / 16, time_scale / 4}) {
    if (block == 0 || (block == 1 && !horizons.empty())) continue;
    size_t last = 0;
    for (const size_t wanted : {fewest, 2 * fewest + 2, size_t{24}}) {
      const size_t blocks = std::min(wanted, most);
      if (blocks > last) horizons.push_back({last = blocks, block});
    }
  }
  return horizons;
}

}  // namespace

LinearModel identify(const Record& record, size_t states, size_t time_scale, size_t warmup) {
  const size_t inputs = record.inputs, outputs = record.outputs;
  LinearModel best{Dense::identity(states) * (-0.5 / static_cast<double>(time_scale)),
                   {inputs, states},
                   {1, states},
                   {outputs, states},
                   {states, outputs},
                   {inputs, outputs},
                   {1, outputs}};
  if (record.longest() <= warmup) return best;
  // A model that is worse than none may still be the better start, since it has the dynamics.
  double least = 100 * free_run_error(best, record, warmup, 1);
  for (const Horizon horizon : horizons_for(record, states, time_scale)) {
    std::optional<SubspaceFit> fit = subspace_fit(record, states, horizon);
    if (!fit) continue;
    stabilize(fit->model);
    add_observer(*fit, record, time_scale, warmup);
    const double error =
        free_run_error(fit->model, record, warmup, std::max<size_t>(4 * time_scale, 64));
    if (!(error < least)) continue;
    least = error;
    best = std::move(fit->model);
  }
  return best;
}

}  // namespace nnrun::dynamics
