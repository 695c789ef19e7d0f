#include "optim/full_batch/vectors.hpp"

#include "graph/lowering.hpp"

namespace nnrun {

void write_dot(Program& program, const Operand& out, const Operand& a, const Operand& b,
               int64_t count) {
  if (count <= longest_flat_sum) {
    const auto terms = [](const Operand& it) {
      return it.along(Axis::m, 0).along(Axis::n, 0).along(Axis::k);
    };
    return program.matmul({}, {count, sum_block}, out, terms(a), terms(b));
  }
  // The products are first added into lanes, which a GPU can work on side by side.
  constexpr int64_t lanes = 4096;
  const Type type = out.element_type();
  const int64_t depth = (count + lanes - 1) / lanes;
  const Operand products = program.local(type, depth * lanes).along(Axis::n);
  const Operand folded = program.local(type, lanes);
  program.map(NNRUN_MULTIPLY, {1, count}, products, {a.along(Axis::n), b.along(Axis::n)});
  if (const int64_t spare = depth * lanes - count; spare > 0) {
    program.map(NNRUN_COPY, {1, spare}, products.at(count), {constant(type, 0)});
  }
  program.reduce(NNRUN_ADD, {1, lanes}, {depth, sum_block}, folded.along(Axis::n),
                 products.along(Axis::k, lanes));
  program.reduce(NNRUN_ADD, {}, {lanes, sum_block}, out, folded.along(Axis::k));
}

}  // namespace nnrun
