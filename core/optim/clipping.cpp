#include "optim/clipping.hpp"

namespace nnrun {
namespace {

void write_sum_of_squares(Program& program, const Operand& out, const TensorView& tensor) {
  const int64_t rows = tensor.shape.m, columns = tensor.shape.n;
  if (rows * columns <= longest_flat_sum) {
    const Operand terms = tensor.first.along(Axis::k);
    return program.matmul({}, {rows * columns, sum_block}, out, terms, terms);
  }
  const TensorView squares{program.local(out.element_type(), rows * columns), tensor.shape};
  const Operand by_column = program.local(out.element_type(), columns);
  program.map(NNRUN_MULTIPLY, tensor.shape, squares.elements(),
              {tensor.elements(), tensor.elements()});
  program.reduce(NNRUN_ADD, {1, columns}, {rows, sum_block}, by_column.along(Axis::n),
                 squares.first.along(Axis::n).along(Axis::k, columns));
  program.reduce(NNRUN_ADD, {}, {columns, sum_block}, out, by_column.along(Axis::k));
}

}  // namespace

Operand clipping_factor(Program& program, std::span<const TensorView> gradients,
                        const Operand& limit) {
  const Type type = gradients.front().first.element_type();
  const auto count = static_cast<int64_t>(gradients.size());
  program.set_label("clipping");
  const Operand squares = program.local(type, count);
  for (int64_t tensor = 0; const TensorView& gradient : gradients) {
    write_sum_of_squares(program, squares.at(tensor++), gradient);
  }
  const Operand factor = program.local(type, 1);
  program.reduce(NNRUN_ADD, {}, {count, sum_block}, factor, squares.along(Axis::k));
  program.map(NNRUN_SQRT, {}, factor, {factor});
  program.map(NNRUN_ADD, {}, factor, {factor, constant(type, 1e-6)});
  program.map(NNRUN_DIVIDE, {}, factor, {limit, factor});
  program.map(NNRUN_MIN, {}, factor, {factor, constant(type, 1)});
  return factor;
}

}  // namespace nnrun
