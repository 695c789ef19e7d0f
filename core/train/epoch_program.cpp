#include "train/epoch_program.hpp"

#include <algorithm>

#include "optim/clipping.hpp"
#include "train/epoch_result.hpp"
#include "train/example.hpp"
#include "train/parallel/shards.hpp"

namespace nnrun {
namespace {

class EpochWriter {
 public:
  EpochWriter(NamedProgram& program, const Plan& plan)
      : program_(program),
        plan_(plan),
        type_(plan.type()),
        batch_(plan.batch()),
        block_(plan.block_for(batch_)),
        steps_(plan.steps()),
        weights_(network_on_rows(plan).weights(program)),
        keys_(program.named(array::keys, Type::i32, 1 + std::ssize(plan.network.layers()))),
        scalars_(program.common(array::scalars, type_, steps_ * scalars_per_step(plan))),
        is_real_(program.common(array::is_real, type_, steps_ * batch_)),
        step_losses_(program.named(array::step_losses, type_, steps_)),
        order_(program.local(Type::i32, steps_ * batch_)) {}

  void write() {
    write_order();
    const std::optional<Operand> shares =
        sample_weights_vary(plan_) ? std::optional(write_shares()) : std::nullopt;
    program_.set_label("steps");
    program_.loop(steps_, NNRUN_RANGED, [&](Axis step) {
      const Operand scalars = scalars_.along(step, scalars_per_step(plan_));
      write_updates(write_gradients(step, shares ? shares->along(step) : scalars), scalars.at(1));
    });
    program_.set_label("epoch loss");
    const Operand loss = program_.local(type_, 1);
    program_.reduce(NNRUN_ADD, {}, {steps_, sum_block}, loss, step_losses_.along(Axis::k));
    write_epoch_result(program_, loss, weights_, plan_.network.flat_size());
  }

 private:
  /// The row at each place. The shuffle clamps, so those that pad the last batch repeat its last
  /// row.
  void write_order() {
    program_.set_label("shuffle");
    const Shape places{1, steps_ * batch_};
    const Operand order = order_.along(Axis::n);
    const auto rows = static_cast<double>(plan_.examples());
    program_.iota(places, order, Operand().along(Axis::n));
    program_.map(NNRUN_SHUFFLE, places, order, {keys_, order, constant(Type::i32, rows)});
  }

  /// For each step, 1 over its rows' sample weight; 0 for a batch without any.
  Operand write_shares() {
    program_.set_label("batch sample weights");
    const Shape places{1, steps_ * batch_};
    const Operand zero = constant(type_, 0);
    const Operand table = program_.common(array::sample_weights, type_, plan_.examples());
    const Operand sample_weights = program_.local(type_, places.n);
    const Operand each = sample_weights.along(Axis::n);
    program_.gather(places, each, table.along(Axis::k), plan_.examples(), order_.along(Axis::n));
    program_.map(NNRUN_SELECT, places, each, {is_real_.along(Axis::n), each, zero});

    const Shape steps{1, steps_};
    const Operand totals = program_.local(type_, steps_).along(Axis::n);
    const Operand shares = program_.local(type_, steps_);
    const Operand share = shares.along(Axis::n);
    program_.reduce(NNRUN_ADD, steps, {batch_, sum_block}, totals,
                    sample_weights.along(Axis::n, batch_).along(Axis::k));
    program_.map(NNRUN_DIVIDE, steps, share, {constant(type_, 1), totals});
    program_.map(NNRUN_SELECT, steps, share, {totals, share, zero});
    return shares;
  }

  /// Writes the step's loss, and returns each parameter's gradient over the batch.
  std::vector<Gradient> write_gradients(Axis step, const Operand& share) {
    const bool is_alone = program_.share().count == 1;
    std::vector<Gradient> gradients;
    const auto write_rows = [&](Subtree blocks) {
      const int64_t first = blocks.first * block_;
      const int64_t count = std::min(blocks.count * block_, batch_ - first);
      const TensorView loss{is_alone ? step_losses_.along(step) : program_.local(type_, 1)};
      program_.set_label("rows");
      program_.loop(count, NNRUN_INDEPENDENT, [&](Axis place) {
        const auto own = [&](const Operand& all) {
          return all.at(first).along(step, batch_).along(place);
        };
        TrainingExample example;
        example.index = own(order_);
        example.is_real = own(is_real_);
        example.share = share;
        example.batch = {.count = count, .block = block_, .across = true};
        gradients = write_example(example, loss.first);
      });
      std::vector<TensorView> sums;
      sums.reserve(gradients.size() + 1);
      for (const Gradient& gradient : gradients) sums.push_back(gradient.values);
      sums.push_back(loss);
      return sums;
    };
    const std::vector<TensorView> totals =
        sum_over_shards(program_, divide_up(batch_, block_), write_rows);
    for (size_t index = 0; Gradient & gradient : gradients) gradient.values = totals[index++];
    if (is_alone) return gradients;
    program_.set_label("step loss");
    program_.map(NNRUN_COPY, {}, step_losses_.along(step), {totals.back().first});
    return gradients;
  }

  std::vector<Gradient> write_example(TrainingExample& example, const Operand& loss) {
    if (plan_.network.has_feedback())
      example.is_open = program_.common(array::is_open, Type::i32, 1);
    if (plan_.network.takes_sequences()) example.padding = Padding(plan_.data.windows);
    example.dropout_keys = keys_.at(1);
    Trained trained = train_example(program_, plan_, example);
    program_.set_label("step loss");
    program_.reduce(NNRUN_ADD, {}, example.batch, loss, trained.loss);
    return std::move(trained.gradients);
  }

  void write_updates(std::span<const Gradient> gradients, const Operand& scalars) {
    const double limit = *plan_.job.train.clip_norm;
    std::vector<TensorView> tensors;
    for (const Gradient& gradient : gradients) tensors.push_back(gradient.values);
    const Operand factor = limit > 0 ? clipping_factor(program_, tensors, limit) : Operand();
    for (const Gradient& gradient : gradients) {
      const auto part_of = [&](const Operand& flat) {
        return TensorView{flat.at(gradient.offset), gradient.values.shape}.elements();
      };
      TensorUpdate update{.program = program_,
                          .shape = gradient.values.shape,
                          .gradient = gradient.values.elements(),
                          .weights = part_of(weights_),
                          .scalars = scalars};
      for (const std::string& name : plan_.rule->moments()) {
        update.moments.push_back(part_of(program_.named(name, type_, plan_.network.flat_size())));
      }
      program_.set_label(gradient.name + " update");
      if (limit > 0) update.gradient = update.map(NNRUN_MULTIPLY, {update.gradient, factor});
      plan_.rule->write(update);
    }
  }

  NamedProgram& program_;
  const Plan& plan_;
  Type type_;
  int64_t batch_, block_, steps_;
  Operand weights_, keys_, scalars_, is_real_, step_losses_, order_;
};

}  // namespace

NamedProgram epoch_program(const Plan& plan, Share share) {
  NamedProgram program(plan.is_fast(), share);
  EpochWriter(program, plan).write();
  return program;
}

void set_feedback_mode(const Plan& plan, const Workspace& workspace, int64_t epoch) {
  if (!plan.network.has_feedback()) return;
  workspace[array::is_open].memory.write(std::vector<int32_t>{plan.is_open_in(epoch) ? 1 : 0});
}

}  // namespace nnrun
