#include "optimizer/clipping.hpp"

namespace nnrun {

Operand clipping_factor(Program& program, std::span<const TensorView> gradients, double limit) {
  const Type type = gradients.front().first.element_type();
  const auto count = static_cast<int64_t>(gradients.size());
  program.set_label("clipping");
  const Operand squares = program.local(type, count);
  for (int64_t tensor = 0; const TensorView& gradient : gradients) {
    const Operand terms = gradient.first.along(Axis::k);
    program.matmul({}, {gradient.shape.m * gradient.shape.n, sum_block}, squares.at(tensor++),
                   terms, terms);
  }
  const Operand factor = program.local(type, 1);
  program.reduce(NNRUN_ADD, {}, {count, sum_block}, factor, squares.along(Axis::k));
  program.map(NNRUN_SQRT, {}, factor, {factor});
  program.map(NNRUN_ADD, {}, factor, {factor, constant(type, 1e-6)});
  program.map(NNRUN_DIVIDE, {}, factor, {constant(type, limit), factor});
  program.map(NNRUN_MIN, {}, factor, {factor, constant(type, 1)});
  return factor;
}

}  // namespace nnrun
