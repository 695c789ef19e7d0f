#include "train/programs/objective.hpp"

#include <algorithm>

#include "train/programs/slabs.hpp"

namespace nnrun {
namespace {

/// Writes one example's work, and last its sums across the loop. It is called several times, on
/// other programs too.
using ExampleSums = std::function<void(NamedProgram&, const TrainingExample&)>;

/// For one member. A GPU needs hundreds of long sequences at once to be busy.
int64_t usual_budget(const Plan& plan) {
  double mebibytes = plan.network.takes_sequences() ? 1024 : 64;
  if (plan.memory_limit > 0) mebibytes = std::min(mebibytes, plan.memory_limit / 8);
  return static_cast<int64_t>(mebibytes * (1 << 20)) /
         std::clamp<int64_t>(plan.members_per_device / 4, 1, 16);
}

std::vector<TensorView> sum_over_examples(NamedProgram& program, const Plan& plan,
                                          const char* weights, const ExampleSums& write,
                                          int64_t budget) {
  const auto write_slab = [&](NamedProgram& into, Slab slab) {
    BatchSums sums({.count = slab.loop.count, .block = plan.block, .across = true}, slab.sums,
                   slab.continues);
    slab.loop.weights = weights;
    slab.loop.write(into, network_on_rows(plan), slab.pick, [&](const Example& example, Axis) {
      write(into, {example, sample_weight(into, plan, true), sums});
    });
    return sums.places();
  };

  // A single example shows what it takes.
  NamedProgram scratch;
  const Pick any{scratch.bound(Type::i32, 1), scratch.bound(plan.type, 1)};
  const std::vector<TensorView> models =
      write_slab(scratch, {{1, plan.padding}, [&](Axis) { return any; }});
  scratch.view();  // Finds the owners.
  int64_t example_bytes = 1, result_bytes = 1;
  for (const nnrun_buffer& buffer : scratch.buffers()) {
    if (buffer.storage != NNRUN_LOCAL) continue;
    (buffer.owner < 0 ? result_bytes : example_bytes) +=
        buffer.count * static_cast<int64_t>(nnrun_type_size(buffer.type));
  }

  if (budget == 0) budget = usual_budget(plan);
  return sum_in_slabs(
      program, plan, models,
      {budget / divide_up(example_bytes, plan.padding.steps), budget / result_bytes, true},
      [&](Slab slab) { write_slab(program, std::move(slab)); });
}

void add_loss(Program& program, const TrainingExample& example, const Operand& loss) {
  program.set_label("sum of losses");
  example.sums.add(program, {}, loss);
}

Operand mean_of(NamedProgram& program, const Plan& plan, const TensorView& total) {
  const Operand mean = program.local(plan.type, 1);
  program.set_label("mean loss");
  program.map(NNRUN_DIVIDE, {}, mean, {total.first, sample_weight(program, plan)});
  return mean;
}

}  // namespace

Operand mean_loss(NamedProgram& program, const Plan& plan, const char* weights) {
  const auto write = [&](NamedProgram& into, const TrainingExample& example) {
    const Operand predictions =
        into.local(plan.type, example.padding.steps * plan.network.output_width());
    add_loss(into, example,
             evaluate_example(into, network_on_rows(plan), &plan, example, predictions));
  };
  return mean_of(program, plan, sum_over_examples(program, plan, weights, write, 0).front());
}

Operand mean_loss_and_gradient(NamedProgram& program, const Plan& plan, const char* weights,
                               const Operand& gradient, int64_t budget) {
  Trained trained;
  const auto write = [&](NamedProgram& into, const TrainingExample& example) {
    trained = train_example(into, plan, example);
    add_loss(into, example, trained.loss);
  };
  const std::vector<TensorView> sums = sum_over_examples(program, plan, weights, write, budget);
  for (size_t index = 0; const Gradient& part : trained.gradients) {
    const TensorView& sum = sums[index++];
    if (plan.network.parameter_at(part.offset).rate == 0) continue;
    program.set_label(part.name + " gradient");
    program.map(NNRUN_COPY, sum.shape, TensorView{gradient.at(part.offset), sum.shape}.elements(),
                {sum.elements()});
  }
  return mean_of(program, plan, sums.back());
}

}  // namespace nnrun
