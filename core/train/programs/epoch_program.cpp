#include "train/programs/epoch_program.hpp"

#include <algorithm>

#include "ir/parallel/shards.hpp"
#include "optim/clipping.hpp"
#include "train/programs/epoch_result.hpp"
#include "train/programs/example.hpp"
#include "train/programs/gradient_slots.hpp"

namespace nnrun {
namespace {

class EpochWriter {
 public:
  EpochWriter(NamedProgram& program, const Plan& plan)
      : program_(program),
        plan_(plan),
        type_(plan.type),
        batch_(plan.batch),
        block_(plan.block),
        steps_(plan.steps),
        weights_(program.named(array::weights, type_, plan.network.flat_size())),
        keys_(program.named(array::keys, Type::i32, 2 + std::ssize(plan.network.layers()))),
        hyperparameters_(program.named(array::hyperparameters, type_, hyperparameter::count)),
        scalars_(program.named(array::scalars, type_, steps_ * scalars_per_step(plan))),
        is_real_(program.named(array::is_real, type_, steps_ * batch_, !plan.has_folds())),
        step_losses_(program.named(array::step_losses, type_, steps_)),
        order_(for_the_epoch(array::order, Type::i32, steps_ * batch_)),
        shares_(plan.sample_weights_vary ? for_the_epoch("epoch.shares", type_, steps_)
                                         : Operand()) {}

  void write_batches() {
    if (!plan_.has_long_sequences()) write_order();
    if (plan_.sample_weights_vary) write_shares();
  }

  void write_epoch() {
    if (!plan_.has_long_sequences()) write_batches();
    program_.set_label("steps");
    program_.loop(steps_, NNRUN_RANGED, [&](Axis step) {
      const Operand scalars = scalars_.along(step, scalars_per_step(plan_));
      write_updates(
          write_gradients(step, plan_.sample_weights_vary ? shares_.along(step) : scalars),
          scalars.at(1));
    });
    program_.set_label("epoch loss");
    const Operand loss = program_.local(type_, 1);
    program_.reduce(NNRUN_ADD, {}, {steps_, sum_block}, loss, step_losses_.along(Axis::k));
    write_epoch_result(program_, loss, weights_, plan_.network.flat_size());
  }

  void write_long_sequence(int64_t length) {
    program_.set_label("long sequences");
    program_.loop(batch_, NNRUN_RANGED, [&](Axis slot) {
      const Operand pick = program_.named(array::long_picks, Type::i32, 2 * batch_).along(slot, 2);
      const Operand share = program_.local(type_, 1);
      program_.gather({}, share, shares_.along(Axis::k), steps_, pick.at(1));
      const auto write_example = [&](const Example& example, Axis) {
        GradientSlots(program_, plan_)
            .store(own_gradients(program_, plan_, example, share, dropout()), slot);
      };
      ExampleLoop{1, Padding(length)}.write(
          program_, network_on_rows(plan_), [&](Axis) { return Pick{pick, constant(type_, 1)}; },
          write_example);
    });
  }

 private:
  Operand for_the_epoch(const char* name, Type type, int64_t count) {
    return plan_.has_long_sequences() ? program_.named(name, type, count)
                                      : program_.local(type, count);
  }

  /// The row at each place. The shuffle clamps, so those that pad the last batch repeat its last
  /// row.
  void write_order() {
    program_.set_label("shuffle");
    const Shape places{1, steps_ * batch_};
    const Operand order = order_.along(Axis::n);
    program_.iota(places, order, Operand().along(Axis::n));
    program_.map(NNRUN_SHUFFLE, places, order, {keys_, order, example_count(program_, plan_)});
  }

  /// For each step, 1 over its rows' sample weight; 0 for a batch without any.
  void write_shares() {
    program_.set_label("batch sample weights");
    const Shape places{1, steps_ * batch_};
    const Operand zero = constant(type_, 0);
    const Operand table =
        program_.named(array::sample_weights, type_, plan_.examples, !plan_.has_folds());
    const Operand sample_weights = program_.local(type_, places.n);
    const Operand each = sample_weights.along(Axis::n);
    program_.gather(places, each, table.along(Axis::k), plan_.examples, order_.along(Axis::n));
    program_.map(NNRUN_SELECT, places, each, {is_real_.along(Axis::n), each, zero});

    const Shape steps{1, steps_};
    const Operand totals = program_.local(type_, steps_).along(Axis::n);
    const Operand share = shares_.along(Axis::n);
    program_.reduce(NNRUN_ADD, steps, {batch_, sum_block}, totals,
                    sample_weights.along(Axis::n, batch_).along(Axis::k));
    program_.map(NNRUN_DIVIDE, steps, share, {constant(type_, 1), totals});
    program_.map(NNRUN_SELECT, steps, share, {totals, share, zero});
  }

  /// Writes the step's loss, and returns each parameter's gradient over the batch.
  std::vector<Gradient> write_gradients(Axis step, const Operand& share) {
    const bool is_alone = program_.share().count == 1;
    std::vector<Gradient> gradients;
    const auto write_rows = [&](Subtree blocks) {
      const int64_t first = blocks.first * block_;
      const int64_t count = std::min(blocks.count * block_, batch_ - first);
      const TensorView loss{is_alone ? step_losses_.along(step) : program_.local(type_, 1)};
      const Terms rows{.count = count, .block = block_, .across = true};
      BatchSums sums(rows);
      const auto own = [&](const Operand& all, Axis place) {
        return all.at(first).along(step, batch_).along(place);
      };
      const auto pick = [&](Axis place) { return Pick{own(order_, place), own(is_real_, place)}; };
      const auto write_example = [&](const Example& example, Axis place) {
        TrainingExample training{example, share, sums, dropout()};
        if (plan_.has_long_sequences()) {
          training.amend = [&](Trained& trained) {
            const Operand slots = program_.named(array::long_slots, Type::i32, steps_ * batch_);
            GradientSlots(program_, plan_).replace(trained, own(slots, place));
          };
        }
        Trained trained = train_example(program_, plan_, training);
        program_.set_label("step loss");
        program_.reduce(NNRUN_ADD, {}, rows, loss.first, trained.loss);
        gradients = std::move(trained.gradients);
      };
      ExampleLoop{count,
                  plan_.has_long_sequences() ? Padding(plan_.buckets.front()) : plan_.padding}
          .write(program_, network_on_rows(plan_), pick, write_example);
      std::vector<TensorView> all = sums.places();
      all.push_back(loss);
      return all;
    };
    const std::vector<TensorView> totals =
        sum_over_shards(program_, divide_up(batch_, block_), write_rows);
    for (size_t index = 0; Gradient & gradient : gradients) gradient.values = totals[index++];
    if (is_alone) return gradients;
    program_.set_label("step loss");
    program_.map(NNRUN_COPY, {}, step_losses_.along(step), {totals.back().first});
    return gradients;
  }

  std::optional<Dropout> dropout() const {
    if (!plan_.has_dropout) return std::nullopt;
    return Dropout{keys_.at(1), hyperparameters_.at(hyperparameter::dropout_scale), keys_.at(2),
                   plan_.drops_embedding};
  }

  void write_updates(std::vector<Gradient> gradients, const Operand& scalars) {
    std::erase_if(gradients, [&](const Gradient& it) {
      return plan_.network.layers()[plan_.network.parameter_at(it.offset).layer].is_frozen;
    });
    const UpdateRule& rule = *plan_.optimizer->rule;
    const Operand limit = hyperparameters_.at(hyperparameter::clip_norm);
    std::vector<TensorView> tensors;
    tensors.reserve(gradients.size());
    for (const Gradient& gradient : gradients) tensors.push_back(gradient.values);
    const Operand factor =
        plan_.terms.clipping ? clipping_factor(program_, tensors, limit) : Operand();
    for (const Gradient& gradient : gradients) {
      const auto part_of = [&](const Operand& flat) {
        return TensorView{flat.at(gradient.offset), gradient.values.shape}.elements();
      };
      const Parameter& tensor = plan_.network.parameter_at(gradient.offset);
      UpdateTerms terms = plan_.terms;
      terms.weight_decay &= tensor.decays;
      TensorUpdate update{.program = program_,
                          .shape = gradient.values.shape,
                          .gradient = gradient.values.elements(),
                          .weights = part_of(weights_),
                          .scalars = scalars,
                          .hyperparameters = hyperparameters_,
                          .rate_share = tensor.rate};
      for (const std::string& name : rule.moments(plan_.terms)) {
        update.moments.push_back(part_of(program_.named(name, type_, plan_.network.flat_size())));
      }
      program_.set_label(gradient.name + " update");
      if (plan_.terms.clipping)
        update.gradient = update.map(NNRUN_MULTIPLY, {update.gradient, factor});
      rule.write(update, terms);
    }
  }

  NamedProgram& program_;
  const Plan& plan_;
  Type type_;
  int64_t batch_, block_, steps_;
  Operand weights_, keys_, hyperparameters_, scalars_, is_real_, step_losses_, order_, shares_;
};

}  // namespace

NamedProgram epoch_program(const Plan& plan, Share share) {
  NamedProgram program(plan.is_fast, share);
  EpochWriter(program, plan).write_epoch();
  return program;
}

std::vector<NamedProgram> programs_for_long_sequences(const Plan& plan) {
  std::vector<NamedProgram> programs;
  for (size_t bucket = 0; plan.has_long_sequences() && bucket < plan.buckets.size(); ++bucket) {
    EpochWriter writer(programs.emplace_back(plan.is_fast), plan);
    bucket == 0 ? writer.write_batches() : writer.write_long_sequence(plan.buckets[bucket]);
  }
  return programs;
}

}  // namespace nnrun
