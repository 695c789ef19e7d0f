// Adam (Kingma and Ba, 2015) and AdamW (Loshchilov and Hutter, 2019), as torch.optim defines them.
//
// The moments are kept without their factors 1 - beta. Those and the bias corrections go into the
// step's scalars, which saves three instructions for each weight.
#include <cmath>

#include "optim/power.hpp"
#include "optim/update_rule.hpp"

namespace nnrun {
namespace {

enum Scalar { step_size, guard, kept_share, scalar_count };

std::vector<std::string> moments(UpdateTerms /*terms*/) {
  return {"first_moment", "second_moment"};
}

void compute_scalars(const UpdateSettings& it, int64_t step, double learning_rate,
                     std::span<double> out) {
  const double first = (1 - it.beta1) / (1 - power(it.beta1, step));
  const double root_of_second = std::sqrt((1 - it.beta2) / (1 - power(it.beta2, step)));
  out[step_size] = -learning_rate * first / root_of_second;
  out[guard] = it.epsilon / root_of_second;
  out[kept_share] = 1 - learning_rate * it.weight_decay;
}

/// A decoupled weight decay shrinks the weights, and doesn't pass through the gradient.
template <bool IsDecoupled>
void write(TensorUpdate update, UpdateTerms terms) {
  const Operand first = update.moments[0], second = update.moments[1];
  if (terms.weight_decay && !IsDecoupled) update.penalize();
  update.accumulate(first, update.hyperparameters.at(hyperparameter::beta1));

  const Operand faded =
      update.map(NNRUN_MULTIPLY, {second, update.hyperparameters.at(hyperparameter::beta2)});
  const Operand squares = update.map(NNRUN_FMA, {update.gradient, update.gradient, faded});
  update.store(second, NNRUN_MAX, {squares, update.number(update.tiny())});

  const Operand root = update.map(NNRUN_SQRT, {second});
  const Operand spread = update.map(NNRUN_ADD, {root, update.scalars.at(guard)});
  const Operand direction = update.map(NNRUN_DIVIDE, {first, spread});
  const Operand kept =
      terms.weight_decay && IsDecoupled
          ? update.map(NNRUN_MULTIPLY, {update.weights, update.scalars.at(kept_share)})
          : update.weights;
  update.step(kept, update.scalars.at(step_size), direction);
}

}  // namespace

extern const UpdateRule adam{moments, scalar_count, compute_scalars, write<false>, true};
extern const UpdateRule adamw{moments, scalar_count, compute_scalars, write<true>, true};

}  // namespace nnrun
