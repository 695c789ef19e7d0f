#include "optim/tensor_update.hpp"

namespace nnrun {

Operand TensorUpdate::map(uint32_t function, std::initializer_list<Operand> inputs) const {
  const TensorView result{program.local(weights.element_type(), shape.m * shape.n), shape};
  store(result.elements(), function, inputs);
  return result.elements();
}

void TensorUpdate::store(const Operand& out, uint32_t function,
                         std::initializer_list<Operand> inputs) const {
  program.map(function, shape, out, inputs);
}

void TensorUpdate::step(const Operand& start, const Operand& step_size,
                        const Operand& direction) const {
  const Operand own =
      rate_share == 1 ? direction : map(NNRUN_MULTIPLY, {direction, number(rate_share)});
  store(weights, NNRUN_FMA, {own, step_size, start});
}

void TensorUpdate::penalize() {
  gradient = map(NNRUN_FMA, {weights, hyperparameters.at(hyperparameter::weight_decay), gradient});
}

void TensorUpdate::accumulate(const Operand& moment, const Operand& rate) const {
  const Operand next = map(NNRUN_FMA, {moment, rate, gradient});
  const Operand is_tiny = map(NNRUN_LESS, {map(NNRUN_ABS, {next}), number(tiny())});
  store(moment, NNRUN_SELECT, {is_tiny, number(0), next});
}

}  // namespace nnrun
