#include "train/full_batch/objective.hpp"

#include "train/full_batch/example_sum.hpp"
#include "train/sample_weights.hpp"

namespace nnrun {
namespace {

TensorView sum_of_losses(Program& program, const TrainingExample& example, const Operand& loss) {
  const TensorView total{program.local(loss.element_type(), 1), {}};
  program.set_label("sum of losses");
  program.reduce(NNRUN_ADD, {}, example.batch, total.first, loss);
  return total;
}

/// `sum_over_examples`, with `weights` read in place of the network's own.
std::vector<TensorView> sum_at(NamedProgram& program, const Plan& plan, const Operand& weights,
                               const ExampleSums& write, int64_t budget) {
  const int32_t own = network_on_rows(plan).weights(program).buffer;
  const size_t first = program.instructions().size();
  std::vector<TensorView> sums = sum_over_examples(program, plan, write, budget);
  for (nnrun_instruction& instruction : std::span(program.instructions()).subspan(first)) {
    for (nnrun_operand& input : instruction.in) {
      if (input.buffer != own) continue;
      input.buffer = weights.buffer;
      input.offset += weights.offset;
    }
  }
  return sums;
}

Operand mean_of(Program& program, const Plan& plan, const TensorView& total) {
  const Operand mean = program.local(plan.type(), 1);
  program.set_label("mean loss");
  program.map(NNRUN_DIVIDE, {}, mean,
              {total.first, constant(plan.type(), training_sample_weight(plan))});
  return mean;
}

}  // namespace

Operand mean_loss(NamedProgram& program, const Plan& plan, const Operand& weights) {
  const NetworkOnRows model = network_on_rows(plan);
  const auto write = [&](NamedProgram& into, const TrainingExample& example) {
    const Operand answers =
        into.local(plan.type(), example.padding.steps * plan.network.output_width());
    const Operand loss = evaluate_example(into, model, &plan, example, answers);
    return std::vector{sum_of_losses(into, example, loss)};
  };
  return mean_of(program, plan, sum_at(program, plan, weights, write, 0).front());
}

Operand mean_loss_and_gradient(NamedProgram& program, const Plan& plan, const Operand& weights,
                               const Operand& gradient, int64_t budget) {
  Trained trained;
  const auto write = [&](NamedProgram& into, const TrainingExample& example) {
    trained = train_example(into, plan, example);
    std::vector<TensorView> sums;
    sums.reserve(trained.gradients.size() + 1);
    for (const Gradient& part : trained.gradients) sums.push_back(part.values);
    sums.push_back(sum_of_losses(into, example, trained.loss));
    return sums;
  };
  const std::vector<TensorView> sums = sum_at(program, plan, weights, write, budget);
  for (size_t index = 0; const Gradient& part : trained.gradients) {
    const TensorView& sum = sums[index++];
    program.set_label(part.name + " gradient");
    program.map(NNRUN_COPY, sum.shape, TensorView{gradient.at(part.offset), sum.shape}.elements(),
                {sum.elements()});
  }
  return mean_of(program, plan, sums.back());
}

}  // namespace nnrun
