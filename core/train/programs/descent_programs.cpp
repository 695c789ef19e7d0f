#include "train/programs/descent_programs.hpp"

#include "optim/full_batch/vectors.hpp"
#include "train/programs/arrays.hpp"
#include "train/programs/epoch_result.hpp"
#include "train/programs/objective.hpp"

namespace nnrun::descent {
namespace {

/// A program with the arrays that both have.
struct Draft {
  Draft(const Plan& plan, Share share)
      : program(plan.is_fast, share),
        type(plan.type),
        size(plan.network.flat_size()),
        controls(program.named(
            array::controls, type,
            control::count + static_cast<int64_t>(plan.optimizer->descent->memory_size()))),
        trial_weights(vector(array::trial_weights)),
        trial_gradient(vector("descent.trial_gradient")),
        each{program,
             {1, size},
             vector(gradient),
             vector(array::weights),
             {},
             controls.at(control::count)} {}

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
  Operand controls, trial_weights, trial_gradient;
  TensorUpdate each;
};

}  // namespace

NamedProgram trial_program(const Plan& plan, Share share) {
  Draft draft(plan, share);
  NamedProgram& program = draft.program;
  const Operand along = draft.vector(direction), there = draft.trial_gradient;
  const Operand out = program.named(array::readings, draft.type, reading::count);
  program.set_label("trial weights");
  draft.each.store(draft.trial_weights, NNRUN_FMA,
                   {draft.controls.at(control::step), along, draft.each.weights});
  const Operand loss = mean_loss_and_gradient(program, plan, array::trial_weights, there);

  program.set_label("measures of a trial");
  program.map(NNRUN_COPY, {}, out.at(reading::loss), {loss});
  const Operand change = draft.gradient_change();
  draft.dot(out.at(reading::slope), there, along);
  draft.dot(out.at(reading::gradient_square), there, there);
  draft.dot(out.at(reading::slope_change), change, along);
  draft.dot(out.at(reading::change_square), change, change);
  draft.dot(out.at(reading::change_on_gradient), change, there);
  return std::move(program);
}

NamedProgram accepting_program(const Plan& plan, Share share) {
  Draft draft(plan, share);
  NamedProgram& program = draft.program;
  program.set_label("move");
  const DirectionUpdate it{draft.each,
                           program,
                           draft.vector(direction),
                           draft.gradient_change(),
                           draft.controls.at(control::step),
                           draft.controls.at(control::moves),
                           draft.controls.at(control::is_start)};
  it.store(it.weights, NNRUN_SELECT, {it.moves, draft.trial_weights, it.weights});
  it.store(it.gradient, NNRUN_SELECT, {it.moves, draft.trial_gradient, it.gradient});
  program.set_label("next direction");
  plan.optimizer->descent->write_direction(it);

  program.set_label("measures of a direction");
  const Operand out = program.named(array::readings, draft.type, reading::count);
  draft.dot(out.at(reading::next_slope), it.gradient, it.direction);
  draft.dot(out.at(reading::direction_square), it.direction, it.direction);
  write_epoch_result(program, draft.controls.at(control::loss), it.weights.along(Axis::n, 0),
                     draft.size);
  return std::move(program);
}

}  // namespace nnrun::descent
