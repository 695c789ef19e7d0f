#include "graph/forward_mode.hpp"
#include "graph/time_loops.hpp"
#include "train/programs/jacobian.hpp"
#include "train/programs/sequence_data.hpp"

namespace nnrun {
namespace {

/// With one prediction for a sequence, the readout is a state like any other: the prediction so
/// far.
Value prediction_so_far(Value output, const SequenceData& data, Readout readout) {
  if (readout == Readout::step) return output;
  Graph& graph = output.graph();
  graph.set_label("readout");
  const State state = graph.add_state(output.node().type, output.width());
  const Value earlier = graph.delayed(state);
  const Value total = earlier + select(data.is_read(graph), output, 0);
  graph.define(state, total);
  return readout == Readout::mean ? total / data.read_count(graph) : total;
}

class SequenceJacobian {
 public:
  SequenceJacobian(NamedProgram& program, const Plan& plan, const Example& example,
                   const Segment& segment)
      : program_(program),
        plan_(plan),
        model_(network_on_rows(plan)),
        weights_(example.weights),
        segment_(segment),
        columns_(plan.network),
        steps_(example.padding.steps),
        readout_(plan.network.timing().readout),
        data_(program, model_, &plan, example, segment.first_step) {}

  void write(const Operand& rows) {
    const std::vector<Value> errors = add_errors();
    ForwardMode forward_mode(errors);
    const Operand goes_on = write_goes_on();
    const int64_t carried = segment_.is_set() ? carried_values(step_) : 0;
    const int64_t weights = columns_.error();
    const auto handover = [&](const char* name, int64_t count) {
      if (carried == 0) return Handover{};
      return Handover{program_.named(name, plan_.type, count * carried), goes_on};
    };

    const TimeLoops values(program_, steps_, forward_mode.needs(), nullptr,
                           handover("lm.states", 1));
    write_column(values, errors, rows.at(columns_.error()));
    forward_mode.write_tables(program_, values, steps_, weights,
                              [&](int64_t offset) { return columns_.of(offset); });
    program_.set_label("weights");
    program_.loop(weights, NNRUN_INDEPENDENT, [&](Axis weight) {
      Graph step;
      const std::vector<Value> slopes = forward_mode.by_weight(program_, values, weight, step);
      Handover own = handover("lm.sensitivities", weights);
      own.place = own.place.along(weight, carried);
      write_column(TimeLoops(program_, steps_, slopes, nullptr, own), slopes, rows.along(weight));
    });
  }

 private:
  std::vector<Value> add_errors() {
    const std::vector<Value> outputs = forward(plan_.network, weights_, data_.feed(step_));
    const RowTargets targets = data_.targets(step_);
    Value counts = data_.counts(step_);
    if (readout_ != Readout::step && segment_.is_set()) {
      const Value is_last =
          equal(step_.view(segment_.first_step), static_cast<double>(segment_.last_first_step));
      counts = counts * convert(is_last, plan_.type);
    }
    std::vector<Value> errors;
    errors.reserve(outputs.size());
    for (const Value& output : outputs) {
      errors.push_back(scaled_error(prediction_so_far(output, data_, readout_),
                                    targets.values[errors.size()], targets.weight, counts));
    }
    return errors;
  }

  Operand write_goes_on() {
    if (!segment_.is_set()) return {};
    const Operand goes_on = program_.local(plan_.type, 1);
    program_.set_label("stretch");
    program_.map(NNRUN_CONVERT, {}, goes_on, {segment_.first_step});
    return goes_on;
  }

  /// From the history of a value for each output layer.
  void write_column(const TimeLoops& loops, std::span<const Value> values, const Operand& column) {
    const int64_t predictions = readout_ == Readout::step ? steps_ : 1, stride = columns_.stride();
    const Operand all =
        column.along(Axis::m, plan_.network.output_width() * stride).along(Axis::n, stride);
    program_.set_label("Jacobian");
    for (size_t index = 0; const Layer* layer : plan_.network.outputs()) {
      const Operand& history = loops.history(values[index++]);
      program_.map(NNRUN_COPY, {predictions, layer->size},
                   all.at(layer->first_output.value_or(0) * stride),
                   {history.at((steps_ - predictions) * step_stride(history)).along(Axis::n)});
    }
  }

  NamedProgram& program_;
  const Plan& plan_;
  NetworkOnRows model_;
  Operand weights_;
  const Segment& segment_;
  JacobianColumns columns_;
  int64_t steps_;
  Readout readout_;
  SequenceData data_;
  Graph step_;
};

}  // namespace

void write_sequence_jacobian(NamedProgram& program, const Plan& plan, const Example& example,
                             const Segment& segment, const Operand& rows) {
  if (needs_reverse_jacobian(plan.network)) {
    return write_reverse_jacobian(program, plan, example, rows);
  }
  SequenceJacobian(program, plan, example, segment).write(rows);
}

}  // namespace nnrun
