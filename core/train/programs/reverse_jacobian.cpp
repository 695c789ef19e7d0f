#include "train/programs/jacobian.hpp"
#include "train/programs/sequence_data.hpp"

namespace nnrun {

void write_reverse_jacobian(NamedProgram& program, const Plan& plan, const Example& example,
                            const Operand& rows) {
  const NetworkOnRows model = network_on_rows(plan);
  const SequenceData data(program, model, &plan, example);
  const JacobianColumns columns(plan.network);
  const bool has_steps = plan.network.timing().readout == Readout::step;
  const Shape all{has_steps ? data.steps() : 1, plan.network.output_width()};
  const auto numbers_along = [&](Axis axis) {
    const TensorView numbers{program.local(Type::i32, all.m * all.n), all};
    program.iota(all, numbers.elements(), Operand().along(axis));
    return numbers.first;
  };
  program.set_label("rows of the Jacobian");
  const Operand step_numbers = numbers_along(Axis::m), output_numbers = numbers_along(Axis::n);
  program.loop(all.m * all.n, 0, [&](Axis row) {
    const auto error = [&](std::span<const Value> outputs, const RowTargets& targets,
                           Value counts) {
      Graph& graph = counts.graph();
      if (has_steps) {
        const Value is_chosen = equal(graph.iota(1, 0, 1), graph.view(step_numbers.along(row)));
        counts = counts * convert(is_chosen, plan.type);
      }
      return error_of_one(plan.network, outputs, targets, counts, output_numbers.along(row));
    };
    const Trained own =
        sequence_gradients(program, plan, example.weights, data, {error, example.is_real});
    const Operand out = rows.along(row, columns.stride());
    for (const auto& [name, offset, values] : own.gradients) {
      program.set_label(name + " Jacobian");
      program.map(NNRUN_COPY, values.shape,
                  TensorView{out.at(columns.of(offset)), values.shape}.elements(),
                  {values.elements()});
    }
    program.set_label("error");
    program.map(NNRUN_COPY, {}, out.at(columns.error()), {own.loss});
  });
}

}  // namespace nnrun
