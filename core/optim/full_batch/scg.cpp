// Scaled conjugate gradient (Moller, 1993), with the constants of MATLAB's trainscg.
//
// The paper updates its delta from one failed step to the next. Here the curvature is kept without
// the damping, which gives the same delta and needs no second lambda.
#include <algorithm>
#include <cmath>

#include "optim/full_batch/descent.hpp"

namespace nnrun {
namespace {

class Scg : public Descent {
 public:
  size_t memory_size() const override { return slot_end; }
  void forget(std::span<double> memory) const override { memory[lambda] = first_lambda; }

  std::optional<double> next_step(const Iteration& it) const override {
    if (!has_direction(it)) return std::nullopt;
    const size_t probes = it.memory[has_failed] != 0 ? 0 : 1;
    if (it.trials.size() < probes) return sigma(it.type) / std::sqrt(it.start.direction_square);
    if (it.trials.size() > probes) return std::nullopt;
    return -it.start.slope / model_of(it).delta;
  }

  Outcome accept(const Iteration& it) const override {
    if (!has_direction(it)) return Outcome::is_stuck;
    const Model model = model_of(it);
    const Trial& trial = it.trials.back();
    const double promised = it.start.slope * it.start.slope / (2 * model.delta);
    const double gained = it.start.loss - trial.loss;
    if (!(gained > 0) && !(promised > it.start.loss * negligible(it.type)))
      return Outcome::is_stuck;

    const double ratio = std::max(gained / promised, worst_ratio);
    const std::span<double> memory = it.memory;
    memory[curvature] = model.curvature;
    memory[lambda] = ratio >= 0.75 ? std::max(model.lambda / 4, least_lambda) : model.lambda;
    if (ratio < 0.25) memory[lambda] += model.delta * (1 - ratio) / it.start.direction_square;
    memory[has_failed] = ratio < 0 ? 1 : 0;
    if (ratio < 0) return Outcome::stays;

    memory[steps] = memory[steps] + 1 < static_cast<double>(it.weights) ? memory[steps] + 1 : 0;
    const double share = trial.change_on_gradient / -it.start.slope;
    memory[beta] = memory[steps] != 0 && std::isfinite(share) ? share : 0;
    return Outcome::moves;
  }

  void write_direction(const DirectionUpdate& turn) const override {
    const Operand downhill = turn.map(NNRUN_NEGATE, {turn.gradient});
    const Operand next = turn.map(NNRUN_FMA, {turn.scalars.at(beta), turn.direction, downhill});
    turn.store(turn.direction, NNRUN_SELECT, {turn.moves, next, turn.direction});
  }

 private:
  enum Slot { lambda, curvature, has_failed, beta, steps, slot_end };

  /// The loss along the direction, as a parabola that opens upwards.
  struct Model {
    double curvature, lambda, delta;
  };

  static constexpr double first_lambda = 5e-7, least_lambda = 1e-30;
  /// So that one step into an overflow doesn't damp all later ones to nothing.
  static constexpr double worst_ratio = -1000;

  /// The length of the step that measures curvature. In f32, rounding would swallow MATLAB's.
  static double sigma(Type type) { return type == Type::f32 ? 5e-3 : 5e-5; }
  /// A share of the loss far below its last bit.
  static double negligible(Type type) { return type == Type::f32 ? 0x1p-34 : 0x1p-63; }

  static bool has_direction(const Iteration& it) {
    return std::isnormal(it.start.slope) && std::isnormal(it.start.direction_square);
  }

  static Model model_of(const Iteration& it) {
    Model model{it.memory[curvature], it.memory[lambda]};
    if (it.memory[has_failed] == 0) {
      const double measured = it.trials.front().slope_change / it.trials.front().step;
      model.curvature = std::isfinite(measured) ? measured : 0;
    }
    const double length = it.start.direction_square;
    if (model.curvature + model.lambda * length <= 0) model.lambda = -2 * model.curvature / length;
    model.delta = model.curvature + model.lambda * length;
    return model;
  }
};

}  // namespace

const Descent& scg() {
  static const Scg rule;
  return rule;
}

}  // namespace nnrun
