#include "train/programs/example.hpp"

namespace nnrun {

void ExampleLoop::write(NamedProgram& program, const NetworkOnRows& model,
                        const std::function<Pick(Axis)>& pick,
                        const std::function<void(const Example&, Axis)>& write_example) const {
  program.set_label("rows");
  program.loop(count, NNRUN_INDEPENDENT, [&](Axis place) {
    const Network& network = model.network;
    write_example(
        {pick(place), program.named(weights, model.type, network.flat_size()),
         network.has_feedback() ? program.common(is_open, Type::i32, 1) : Operand(), padding},
        place);
  });
}

Trained train_example(NamedProgram& program, const Plan& plan, const TrainingExample& example) {
  return (plan.network.takes_sequences() ? train_sequence : train_row)(program, plan, example);
}

Operand evaluate_example(NamedProgram& program, const NetworkOnRows& model, const Plan* plan,
                         const Example& example, const Operand& predictions) {
  const auto evaluate = model.network.takes_sequences() ? evaluate_sequence : evaluate_row;
  return evaluate(program, model, plan, example, predictions);
}

Operand write_predictions(NamedProgram& program, const NetworkOnRows& model,
                          std::span<const Value> outputs, const std::optional<Value>& loss,
                          int64_t steps, const Operand& predictions) {
  std::vector<Value> results(outputs.begin(), outputs.end());
  if (model.task == Task::classification) results[0] = softmax(outputs[0]).probabilities;
  if (loss) results.push_back(*loss);
  const Lowering lowered(program, results, {}, steps);
  const Operand all = predictions.along(Axis::m, steps == 1 ? 0 : model.network.output_width());
  program.set_label("outputs");
  for (size_t output = 0; const Layer* layer : model.network.outputs()) {
    program.map(NNRUN_COPY, {steps, layer->size},
                all.at(layer->first_output.value_or(0)).along(Axis::n),
                {lowered.operand(results[output++])});
  }
  return loss ? lowered.operand(*loss) : Operand();
}

Gradient gradient_of(const RowGradient& gradient, const TensorView& values) {
  const Node& parameter = gradient.parameter.node();
  return {parameter.label, parameter.source.offset, values};
}

std::optional<Dropout> dropout_of(std::optional<Dropout> dropout, Value row) {
  if (dropout) dropout->row = row;
  return dropout;
}

}  // namespace nnrun
