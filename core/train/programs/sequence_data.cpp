#include "train/programs/sequence_data.hpp"

#include <algorithm>

#include "graph/spatial.hpp"

namespace nnrun {

/// For a `period` of 0 it is `step`. Only reals can be divided.
static Value remainder_of(Value step, Value period, Type real) {
  const Value whole_periods = convert(step, real) / convert(at_least(period, 1), real);
  return step - convert(whole_periods, Type::i32) * period;
}

SequenceData::SequenceData(NamedProgram& program, const NetworkOnRows& model, const Plan* plan,
                           const Example& example, const Operand& first_step)
    : program_(program), model_(model), example_(example) {
  const StepGrid& grid = model.network.convolutions().steps;
  input_steps_ = std::max(example.padding.steps, grid.first + 1);
  steps_ = grid.count(input_steps_);
  gather_inputs(first_step);
  last_input_step_ = last_step_;
  if (!grid.has_every_step()) last_step_ = last_position();
  Graph graph;
  Wishes wishes;
  wish_targets(graph, plan, wishes);
  wish_masks(graph, wishes);
  write(wishes, steps_);
}

SequenceData::Stored SequenceData::last_position() {
  Graph graph;
  graph.set_label("last position");
  const Value exists =
      has_position(model_.network.convolutions().steps, steps_, last_step_.in(graph));
  Stored last;
  write({{&last, sum(exists) - 1}}, 1);
  return last;
}

Value SequenceData::convolved(Graph& graph, const std::optional<Dropout>& dropout) const {
  const Dims dims{{1, input_steps_}, inputs_[0].width};
  const Value inputs = reshape(graph.view(inputs_[0].first.along(Axis::m, 0), dims.size()), dims);
  std::optional<Value> last;
  if (example_.padding.is_needed) last = last_input_step_.in(graph);
  return convolve_sequence(model_.network, example_.weights, inputs, last, dropout);
}

void SequenceData::gather_inputs(const Operand& first_step) {
  int64_t steps_after = 0;
  for (const auto& [input, run] : model_.network.input_taps()) {
    steps_before_ = std::max(steps_before_, run.oldest);
    steps_after = std::max(steps_after, run.count - 1 - run.oldest);
  }
  Graph graph;
  const auto [first, last] = model_.extent(program_, graph.view(example_.index));
  graph.set_label("rows of the steps");
  Value step = graph.iota(1, -steps_before_, 1);
  if (first_step.buffer != NNRUN_UNUSED) step = step + graph.view(first_step);
  const Value rows = at_most(first + (steps_before_ > 0 ? at_least(step, 0) : step), last);
  Wishes wishes{{&step_, step}, {&rows_, rows}, {&last_step_, last - first}, {&last_row_, last}};
  inputs_.resize(model_.network.inputs().size());
  for (size_t index = 0; const Input& input : model_.network.inputs()) {
    wishes.emplace_back(&inputs_[index++], model_.input(program_, input, rows));
  }
  write(wishes, steps_before_ + input_steps_ + steps_after);
  step_ = step_.from(steps_before_);
  rows_ = rows_.from(steps_before_);
}

void SequenceData::wish_targets(Graph& graph, const Plan* plan, Wishes& wishes) {
  const Network& network = model_.network;
  if (plan == nullptr && !network.has_feedback()) return;
  const Value row = (network.timing().readout == Readout::step ? rows_ : last_row_).in(graph);
  const RowTargets targets = plan != nullptr ? gather_targets(program_, *plan, row)
                                             : RowTargets{model_.targets(program_, row)};
  if (targets.weight) wishes.emplace_back(&weight_, *targets.weight);
  targets_.resize(targets.values.size());
  for (size_t output = 0; output < targets_.size(); ++output) {
    wishes.emplace_back(&targets_[output], targets.values[output]);
  }
  if (!network.has_feedback()) return;

  graph.set_label("measured feedback");
  const Value step = step_.in(graph), period = graph.view(example_.is_open);
  const auto warmup = static_cast<double>(network.timing().warmup);
  const bool has_spans = plan != nullptr && !plan->spans.empty();
  const Value wants = convert(has_spans ? less(remainder_of(step, period, model_.type), warmup)
                                        : at_least(less(step, warmup), period),
                              model_.type);
  chosen_.resize(targets_.size());
  for (size_t output = 0; const Value& target : targets.values) {
    wishes.emplace_back(&chosen_[output++], select(wants, equal(target, target), 0));
  }
}

void SequenceData::wish_masks(Graph& graph, Wishes& wishes) {
  const Readout readout = model_.network.timing().readout;
  // The steps before the convolutions' first position aren't in the time loop.
  const int64_t warmup = model_.network.timing().warmup - model_.network.convolutions().steps.first;
  const auto wish = [&](Stored& stored, Value whole) {
    wishes.emplace_back(&stored, convert(whole, model_.type));
  };
  graph.set_label("masks");
  const Value step = step_.in(graph), last = last_step_.in(graph);
  const Value last_warming = static_cast<double>(warmup - 1);
  const Value is_live = less(step, last + 1), is_warm = less(last_warming, step);
  const bool is_padded = example_.padding.is_needed;
  const Value is_scored = !is_padded ? is_warm : warmup == 0 ? is_live : is_live * is_warm;
  if (is_padded) wish(is_live_, is_live);
  if (readout == Readout::step) {
    if (is_padded || warmup > 0) wish(is_scored_, is_scored);
    return;
  }
  wish(is_scored_, less(last_warming, last));
  wish(is_read_, readout == Readout::last ? equal(step, last) : is_scored);
  if (readout == Readout::mean) wish(read_count_, at_least(last - last_warming, 1));
}

void SequenceData::write(const Wishes& wishes, int64_t steps) {
  if (wishes.empty()) return;
  std::vector<Value> values;
  for (const auto& [stored, value] : wishes) values.push_back(value);
  const Lowering lowered(program_, values, {}, steps);
  for (const auto& [stored, value] : wishes) {
    *stored = {lowered.operand(value).along(Axis::n, 0), value.width()};
  }
}

Feed SequenceData::feed(Graph& step) const {
  Feed feed;
  for (const auto& [input, run] : model_.network.input_taps()) {
    const Stored& all = inputs_[input - model_.network.inputs().data()];
    feed.taps.push_back(
        step.view(all.from(steps_before_ - run.oldest).first, run.count * all.width));
  }
  for (size_t output = 0; output < chosen_.size(); ++output) {
    feed.measured.push_back({chosen_[output].in(step), targets_[output].in(step)});
  }
  if (is_live_.is_set()) feed.is_live = is_live_.in(step);
  if (model_.unflattens) feed.targets = targets(step).values;
  return feed;
}

RowTargets SequenceData::targets(Graph& graph) const {
  RowTargets targets;
  for (const Stored& stored : targets_) targets.values.push_back(stored.in(graph));
  if (weight_.is_set()) targets.weight = weight_.in(graph);
  return targets;
}

Value SequenceData::counts(Graph& graph) const {
  const Value is_real = graph.view(example_.is_real);
  graph.set_label("loss");
  return is_scored_.is_set() ? select(is_real, is_scored_.in(graph), 0) : is_real;
}

}  // namespace nnrun
