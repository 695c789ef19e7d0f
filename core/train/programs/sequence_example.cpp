#include "graph/time_loops.hpp"
#include "train/programs/example.hpp"
#include "train/programs/sequence_data.hpp"

namespace nnrun {
namespace {

/// The sum of a value over the steps, in one block, so that padding changes no bit of it.
Operand sum_of_steps(Program& program, const Operand& each, int64_t width, int64_t steps) {
  const Operand total = program.local(each.element_type(), width);
  program.reduce(NNRUN_ADD, {1, width}, {steps, steps}, total.along(Axis::n),
                 each.along(Axis::k, step_stride(each)).along(Axis::m, 0));
  return total;
}

/// Between the outputs at each step and the predictions: those, or one row for the whole sequence.
class Predictions {
 public:
  Predictions(NamedProgram& program, const Network& network, const SequenceData& data,
              int64_t steps, const TimeLoops& loops, std::span<const Value> outputs)
      : program_(program), data_(data), readout_(network.timing().readout), steps_(steps) {
    for (const Value& output : outputs) {
      const Operand& history = loops.history(output);
      const Operand first = is_pooled() ? pool(history, output.width()) : history;
      const Value total = graph_.parameter(first, 1, output.width());
      graph_.set_label("readout");
      values_.push_back(readout_ == Readout::mean ? total / data.read_count(graph_) : total);
    }
  }

  Graph& graph() { return graph_; }
  std::span<const Value> values() const { return values_; }
  int64_t count() const { return is_pooled() ? 1 : steps_; }

  Value loss(const auto& of) {
    const RowTargets targets = data_.targets(graph_);
    return of(values_, targets, data_.counts(graph_));
  }

  Operand total_loss(const Operand& each) const {
    program_.set_label("sequence loss");
    return is_pooled() ? each : sum_of_steps(program_, each, 1, steps_);
  }

  /// The derivative by an output at each step, given that by its part of this graph.
  Operand spread(const Operand& delta, int64_t width) const {
    return is_pooled() ? where_read(delta.along(Axis::n, 0), width) : delta;
  }

 private:
  bool is_pooled() const { return readout_ != Readout::step; }

  Operand where_read(const Operand& first, int64_t width) const {
    Graph graph;
    graph.set_label("readout");
    const Value masked = select(data_.is_read(graph), graph.view(first, width), 0);
    return Lowering(program_, {&masked, 1}, {}, steps_).operand(masked);
  }

  Operand pool(const Operand& history, int64_t width) const {
    return sum_of_steps(program_, where_read(history, width), width, steps_);
  }

  NamedProgram& program_;
  const SequenceData& data_;
  Readout readout_;
  int64_t steps_;
  Graph graph_;
  std::vector<Value> values_;
};

/// At each step, the number of steps from it to the next cut.
std::optional<Value> steps_to_cut(NamedProgram& program, const Plan& plan, int64_t steps,
                                  Graph& step) {
  const int64_t span = plan.truncate;
  if (span == 0 || span >= steps) return std::nullopt;
  const Shape shape{divide_up(steps, span), span};
  const TensorView whole{program.local(Type::i32, shape.m * shape.n), shape};
  const TensorView real{program.local(plan.type, shape.m * shape.n), shape};
  program.set_label("cuts");
  program.iota(shape, whole.elements(), Operand().at(span).along(Axis::n, -1));
  program.map(NNRUN_CONVERT, shape, real.elements(), {whole.elements()});
  return step.view(real.first.along(Axis::m));
}

auto loss_of(const Plan& plan) { return std::bind_front(row_loss, std::cref(plan)); }

/// Writes the loss and the backward loop, and returns the loss.
Operand write_backward(NamedProgram& program, const SequenceObjective& objective,
                       Predictions& predictions, TimeLoops& loops) {
  const Value loss = predictions.loss(objective.loss);
  const std::vector<RowGradient> by_outputs =
      differentiate(loss, predictions.graph().view(objective.seed));
  const Lowering lowered(program, {&loss, 1}, by_outputs, predictions.count());
  const Operand total = predictions.total_loss(lowered.operand(loss));
  std::vector<Operand> deltas;
  deltas.reserve(by_outputs.size());
  for (const RowGradient& output : by_outputs) {
    deltas.push_back(predictions.spread(lowered.operand(output.delta), output.delta.width()));
  }
  loops.write_backward(deltas);
  return total;
}

}  // namespace

Trained sequence_gradients(NamedProgram& program, const Plan& plan, const Operand& weights,
                           const SequenceData& data, const SequenceObjective& objective) {
  const int64_t steps = data.steps();
  Graph whole, step;
  Feed feed = data.feed(step);
  std::optional<ConvolvedSequence> front;
  if (plan.network.convolutions().is_along_steps()) {
    const auto dropout = dropout_of(objective.dropout, data.first_row(whole));
    feed.features = front.emplace(program, data.convolved(whole, dropout), true).features(step);
  }
  feed.dropout = dropout_of(objective.dropout, data.row(step));
  const std::vector<Value> outputs = forward(plan.network, weights, feed);
  const StepDerivatives derivatives =
      differentiate_through_time(outputs, steps_to_cut(program, plan, steps, step));

  TimeLoops loops(program, steps, outputs, &derivatives);
  Predictions predictions(program, plan.network, data, steps, loops, outputs);
  Trained trained{.loss = write_backward(program, objective, predictions, loops)};
  for (const RowGradient& gradient : derivatives.gradients) {
    if (front && gradient.parameter.id() == feed.features->id()) {
      for (const auto& [own, values] : front->write_backward(loops.history(gradient.delta))) {
        trained.gradients.push_back(gradient_of(own, values));
      }
    } else {
      trained.gradients.push_back(gradient_of(gradient, loops.sum_over_steps(gradient)));
    }
  }
  return trained;
}

Trained own_gradients(NamedProgram& program, const Plan& plan, const Example& sequence,
                      const Operand& share, const std::optional<Dropout>& dropout) {
  const NetworkOnRows model = network_on_rows(plan);
  const SequenceData data(program, model, &plan, sequence);
  return sequence_gradients(program, plan, sequence.weights, data, {loss_of(plan), share, dropout});
}

Trained train_sequence(NamedProgram& program, const Plan& plan, const TrainingExample& example) {
  Trained trained = own_gradients(program, plan, example, example.share, example.dropout);
  if (example.amend) example.amend(trained);
  for (Gradient& gradient : trained.gradients) {
    program.set_label(gradient.name + " gradient");
    gradient.values = example.sums.add(program, gradient.values.shape, gradient.values.elements());
  }
  return trained;
}

Operand evaluate_sequence(NamedProgram& program, const NetworkOnRows& model, const Plan* plan,
                          const Example& example, const Operand& predictions) {
  const SequenceData data(program, model, plan, example);
  Graph whole, step;
  Feed feed = data.feed(step);
  if (model.network.convolutions().is_along_steps()) {
    feed.features = ConvolvedSequence(program, data.convolved(whole), false).features(step);
  }
  const std::vector<Value> outputs = forward(model.network, example.weights, feed);
  const TimeLoops loops(program, data.steps(), outputs);
  Predictions own(program, model.network, data, data.steps(), loops, outputs);
  const auto loss = plan != nullptr ? std::optional(own.loss(loss_of(*plan))) : std::nullopt;
  const Operand each =
      write_predictions(program, model, own.values(), loss, own.count(), predictions);
  return loss ? own.total_loss(each) : each;
}

}  // namespace nnrun
