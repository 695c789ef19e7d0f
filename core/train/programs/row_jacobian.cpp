#include "train/programs/jacobian.hpp"

namespace nnrun {

Value error_of_one(const Network& network, std::span<const Value> outputs,
                   const RowTargets& targets, Value is_real, const Operand& chosen) {
  if (network.output_width() == 1) {
    return scaled_error(outputs[0], targets.values[0], targets.weight, is_real);
  }
  Graph& graph = is_real.graph();
  const Value number = graph.view(chosen);
  Value total = 0;
  for (size_t index = 0; const Layer* layer : network.outputs()) {
    const Value numbers = graph.iota(layer->size, layer->first_output.value_or(0));
    const Value is_chosen = convert(equal(numbers, number), is_real.node().type);
    const Value error = sum(
        scaled_error(outputs[index], targets.values[index], targets.weight, is_real * is_chosen));
    total = index++ == 0 ? error : total + error;
  }
  return total;
}

void write_row_jacobian(NamedProgram& program, const Plan& plan, const Example& example,
                        const Operand& output, const Operand& rows) {
  const NetworkOnRows model = network_on_rows(plan);
  Graph graph;
  const Value row = graph.view(example.index);
  Feed feed{gather_taps(program, model, row)};
  const RowTargets targets = gather_targets(program, plan, row);
  if (model.unflattens) feed.targets = targets.values;
  const std::vector<Value> outputs = forward(plan.network, example.weights, feed);
  const Value is_real = graph.view(example.is_real);
  const Value error = error_of_one(plan.network, outputs, targets, is_real, output);
  const std::vector<RowGradient> gradients = differentiate(error, is_real);

  const Lowering lowered(program, {&error, 1}, gradients);
  const JacobianColumns columns(plan.network);
  for (const RowGradient& gradient : gradients) {
    const Node& tensor = gradient.parameter.node();
    const TensorView part{rows.at(columns.of(tensor.source.offset)), {tensor.rows, tensor.width}};
    const Operand delta = lowered.operand(gradient.delta);
    program.set_label(tensor.label + " Jacobian");
    if (gradient.x) {
      program.map(NNRUN_MULTIPLY, part.shape, part.elements(),
                  {lowered.operand(*gradient.x, Axis::m), delta});
    } else {
      program.map(NNRUN_COPY, part.shape, part.elements(), {delta});
    }
  }
  program.set_label("error");
  program.map(NNRUN_COPY, {}, rows.at(columns.error()), {lowered.operand(error)});
}

}  // namespace nnrun
