#include "train/programs/step_program.hpp"

#include <algorithm>

#include "graph/time_loops.hpp"
#include "train/programs/example.hpp"
#include "train/step_predictions.hpp"

namespace nnrun {
namespace {

class StepWriter {
 public:
  StepWriter(StepProgram& step, const Ensemble& ensemble, int64_t count, int64_t input_rows,
             bool differentiates)
      : step_(step),
        program_(step.program),
        ensemble_(ensemble),
        network_(ensemble.network),
        model_{.type = ensemble.type,
               .task = ensemble.schema.task,
               .network = network_,
               .rows = input_rows,
               .stored_categories = ensemble.schema.stored_categories()},
        count_(count),
        differentiates_(differentiates) {}

  void write_row(Axis row) {
    const Operand own = program_.common(StepProgram::places, Type::i32, 3 * count_).along(row, 3);
    Graph graph;
    std::optional<Extent> extent;
    if (network_.has_taps()) extent = {graph.view(own.at(1)), graph.view(own.at(2))};
    const auto results = results_of({gather_taps(program_, model_, graph.view(own), extent)}, {});
    const Lowering lowered(program_, values_of(results));
    store(results, 1, all_results().along(row, step_.result_width),
          [&](Value value) { return lowered.operand(value); });
  }

  void write_steps(Axis sequence) {
    Graph graph;
    Feed feed{gathered_taps(graph)};
    if (network_.has_feedback()) add_measured(graph, feed);
    const Operand clock = add_clock(graph, feed);
    const auto results = results_of(std::move(feed), clock);
    Handover handover{.goes_on = constant(model_.type, 1)};
    if (const int64_t size = step_.state_size = carried_values(graph); size > 0)
      handover.place = program_.named(StepProgram::state, model_.type, size).along(sequence, size);
    const TimeLoops loops(program_, count_, values_of(results), nullptr, handover);
    const Operand all = all_results().along(sequence, count_ * step_.result_width);
    store(results, count_, all.along(Axis::m, step_.result_width),
          [&](Value value) { return loops.history(value).along(Axis::n); });
  }

 private:
  /// A value of width 1 may stand for more.
  struct Result {
    Value value;
    int64_t first, width;
  };

  static std::vector<Value> values_of(std::span<const Result> results) {
    std::vector<Value> values;
    for (const Result& result : results) values.push_back(result.value);
    return values;
  }

  Operand all_results() {
    return program_.named(step_.results, model_.type, count_ * step_.result_width);
  }

  Operand of_each_step(const char* name, int64_t width) {
    return program_.common(name, model_.type, count_ * width).along(Axis::m, width);
  }

  std::vector<Value> gathered_taps(Graph& step) {
    if (network_.inputs().empty()) return {};
    const Reach reach = reach_of(network_);
    const auto past = static_cast<int64_t>(reach.past);
    const Operand own = program_.common(StepProgram::places, Type::i32, 3);
    Graph graph;
    graph.set_label("rows of the steps");
    const Value rows =
        at_most(at_least(graph.view(own) + graph.iota(1, -past, 1), graph.view(own.at(1))),
                graph.view(own.at(2)));
    std::vector<Value> inputs, taps;
    for (const Input& input : network_.inputs())
      inputs.push_back(model_.input(program_, input, rows));
    const Lowering lowered(program_, inputs, {},
                           past + count_ + static_cast<int64_t>(reach.future));
    for (const auto& [input, run] : network_.input_taps()) {
      const Operand all = lowered.operand(inputs[input - network_.inputs().data()]);
      taps.push_back(step.view(all.along(Axis::n, 0).at((past - run.oldest) * input->width),
                               run.count * input->width));
    }
    return taps;
  }

  void add_measured(Graph& graph, Feed& feed) {
    const Operand all = of_each_step(StepProgram::measured, network_.output_width());
    graph.set_label("measured feedback");
    for (const Layer* layer : network_.outputs()) {
      const Value targets = graph.view(all.at(layer->first_output.value_or(0)), layer->size);
      feed.measured.push_back({equal(targets, targets), targets});
    }
  }

  Operand add_clock(Graph& graph, Feed& feed) {
    const ConvStack& stack = network_.convolutions();
    const auto positions = static_cast<int64_t>(stack.steps.has_every_step() ? 0 : stack.depth);
    if (positions == 0 && network_.timing().readout != Readout::mean) return {};
    const Operand clock = of_each_step(StepProgram::clock, step_.clock_width = 1 + positions);
    for (int64_t layer = 1; layer <= positions; ++layer)
      feed.has_position.push_back(graph.view(clock.at(layer)));
    return clock;
  }

  std::vector<Result> results_of(Feed feed, const Operand& read_count) {
    // Derivatives are taken by parameters, so each tap has one that stands in for it.
    std::vector<Value> stand_ins;
    for (Value& tap : std::span(feed.taps).first(differentiates_ ? feed.taps.size() : 0)) {
      stand_ins.push_back(tap.graph().parameter(constant(model_.type, 0), 1, tap.width()));
      tap = with_derivative(tap, stand_ins.back(), std::identity());
    }
    const Operand weights = program_.named(array::weights, model_.type, network_.flat_size());
    const std::vector<Value> outputs = step_predictions(ensemble_, weights, feed, read_count);
    std::vector<Result> results;
    for (const Layer* layer : network_.outputs())
      results.push_back({outputs[results.size()], layer->first_output.value_or(0), layer->size});
    step_.result_width = network_.output_width();
    if (differentiates_) add_derivatives(stand_ins, results);
    return results;
  }

  void add_derivatives(std::span<const Value> taps, std::vector<Result>& results) {
    Graph& graph = results.front().value.graph();
    const Operand seed = program_.common(StepProgram::seed, model_.type, network_.output_width());
    graph.set_label("chosen output");
    Value chosen = graph.view(constant(model_.type, 0));
    for (const Result& output : results)
      chosen = chosen + sum(output.value * graph.view(seed.at(output.first), output.width));
    const auto gradients = differentiate(chosen, graph.view(constant(model_.type, 1)));
    for (const Value& tap : taps) {
      const auto own = std::ranges::find(gradients, tap.id(),
                                         [](const RowGradient& it) { return it.parameter.id(); });
      if (own != gradients.end()) results.push_back({own->delta, step_.result_width, tap.width()});
      step_.result_width += tap.width();
    }
  }

  void store(std::span<const Result> results, int64_t steps, const Operand& to,
             const auto& place_of) {
    program_.set_label("results");
    for (const auto& [value, first, width] : results) {
      const Operand from = place_of(value);
      program_.map(NNRUN_COPY, {steps, width}, to.at(first).along(Axis::n),
                   {value.width() == 1 ? from.along(Axis::n, 0) : from});
    }
  }

  StepProgram& step_;
  NamedProgram& program_;
  const Ensemble& ensemble_;
  const Network& network_;
  NetworkOnRows model_;
  int64_t count_;
  bool differentiates_;
};

}  // namespace

Reach reach_of(const Network& network) {
  int64_t past = 0, future = 0;
  for (const auto& [input, run] : network.input_taps()) {
    past = std::max(past, run.oldest);
    future = std::max(future, run.count - 1 - run.oldest);
  }
  return {static_cast<size_t>(past), static_cast<size_t>(future)};
}

StepProgram::StepProgram(const Ensemble& ensemble, int64_t count, int64_t input_rows,
                         bool differentiates)
    : results("step.results" + std::to_string(count)) {
  StepWriter writer(*this, ensemble, count, input_rows, differentiates);
  program.set_label("rows");
  if (ensemble.network.takes_sequences()) {
    program.loop(1, NNRUN_INDEPENDENT, [&](Axis sequence) { writer.write_steps(sequence); });
  } else {
    program.loop(count, NNRUN_INDEPENDENT, [&](Axis row) { writer.write_row(row); });
  }
}

}  // namespace nnrun
