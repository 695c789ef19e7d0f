#include "train/full_batch/descent_programs.hpp"

#include "train/epoch_result.hpp"
#include "train/full_batch/objective.hpp"
#include "train/full_batch/vectors.hpp"

namespace nnrun::descent {
namespace {

/// A program with the arrays that both have.
struct Draft {
  Draft(const Plan& plan, const Descent& rule, Share share)
      : program(plan.is_fast(), share),
        type(plan.type()),
        size(plan.network.flat_size()),
        ordered(
            program.named(orders, type, order::count + static_cast<int64_t>(rule.memory_size()))),
        trial_weights(vector("descent.trial_weights")),
        trial_gradient(vector("descent.trial_gradient")),
        each{program,
             {1, size},
             vector(gradient),
             vector(array::weights),
             {},
             ordered.at(order::count)} {}

  Operand vector(const char* name) { return program.named(name, type, size).along(Axis::n); }
  Operand gradient_change() const {
    return each.map(NNRUN_SUBTRACT, {trial_gradient, each.gradient});
  }
  void dot(const Operand& out, const Operand& a, const Operand& b) {
    write_dot(program, out, a, b, size);
  }

  NamedProgram program;
  Type type;
  int64_t size;
  Operand ordered, trial_weights, trial_gradient;
  TensorUpdate each;
};

}  // namespace

NamedProgram trial_program(const Plan& plan, const Descent& rule, Share share) {
  Draft draft(plan, rule, share);
  NamedProgram& program = draft.program;
  const Operand along = draft.vector(direction), there = draft.trial_gradient;
  const Operand out = program.named(trial_measures, draft.type, trial::count);
  program.set_label("trial weights");
  draft.each.store(draft.trial_weights, NNRUN_FMA,
                   {draft.ordered.at(order::step), along, draft.each.weights});
  const Operand loss = mean_loss_and_gradient(program, plan, draft.trial_weights, there);

  program.set_label("measures of a trial");
  program.map(NNRUN_COPY, {}, out.at(trial::loss), {loss});
  const Operand change = draft.gradient_change();
  draft.dot(out.at(trial::slope), there, along);
  draft.dot(out.at(trial::gradient_square), there, there);
  draft.dot(out.at(trial::slope_change), change, along);
  draft.dot(out.at(trial::change_square), change, change);
  draft.dot(out.at(trial::change_on_gradient), change, there);
  return std::move(program);
}

NamedProgram turn_program(const Plan& plan, const Descent& rule, Share share) {
  Draft draft(plan, rule, share);
  NamedProgram& program = draft.program;
  program.set_label("move");
  const Turn it{draft.each,
                program,
                draft.vector(direction),
                draft.gradient_change(),
                draft.ordered.at(order::step),
                draft.ordered.at(order::moves),
                draft.ordered.at(order::is_start)};
  it.store(it.weights, NNRUN_SELECT, {it.moves, draft.trial_weights, it.weights});
  it.store(it.gradient, NNRUN_SELECT, {it.moves, draft.trial_gradient, it.gradient});
  program.set_label("next direction");
  rule.write_direction(it);

  program.set_label("measures of a direction");
  const Operand out = program.named(turn_measures, draft.type, turn::count);
  draft.dot(out.at(turn::slope), it.gradient, it.direction);
  draft.dot(out.at(turn::direction_square), it.direction, it.direction);
  write_epoch_result(program, draft.ordered.at(order::loss), it.weights.along(Axis::n, 0),
                     draft.size);
  return std::move(program);
}

}  // namespace nnrun::descent
