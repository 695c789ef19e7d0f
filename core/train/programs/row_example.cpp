#include "train/programs/example.hpp"

namespace nnrun {

std::vector<Value> gather_taps(NamedProgram& program, const NetworkOnRows& model, Value row) {
  std::optional<Extent> extent;
  if (model.network.has_taps()) extent = model.extent(program, model.sequence_of(program, row));
  return gather_taps(program, model, row, extent);
}

std::vector<Value> gather_taps(NamedProgram& program, const NetworkOnRows& model, Value row,
                               const std::optional<Extent>& extent) {
  std::vector<Value> taps;
  for (const auto& [input, run] : model.network.input_taps()) {
    Value rows = row;
    if (extent && run != TapRun{}) {
      row.graph().set_label("taps");
      rows = at_most(at_least(row + row.graph().iota(run.count, -run.oldest), extent->first),
                     extent->last);
    }
    taps.push_back(model.input(program, *input, rows));
  }
  return taps;
}

Trained train_row(NamedProgram& program, const Plan& plan, const TrainingExample& example) {
  const NetworkOnRows model = network_on_rows(plan);
  Graph graph;
  const Value row = graph.view(example.index);
  Feed feed{gather_taps(program, model, row), dropout_of(example.dropout, row)};
  const RowTargets targets = gather_targets(program, plan, row);
  if (model.unflattens) feed.targets = targets.values;
  const std::vector<Value> outputs = forward(plan.network, example.weights, feed);
  const Value loss = row_loss(plan, outputs, targets, graph.view(example.is_real));
  const std::vector<RowGradient> gradients = differentiate(loss, graph.view(example.share));

  const Lowering lowered(program, {&loss, 1}, gradients);
  Trained trained{.loss = lowered.operand(loss)};
  for (const RowGradient& gradient : gradients) {
    trained.gradients.push_back(gradient_of(gradient, lowered.sum_across(gradient, example.sums)));
  }
  return trained;
}

Operand evaluate_row(NamedProgram& program, const NetworkOnRows& model, const Plan* plan,
                     const Example& example, const Operand& predictions) {
  Graph graph;
  const Value row = graph.view(example.index);
  Feed feed{gather_taps(program, model, row)};
  const RowTargets targets = plan != nullptr ? gather_targets(program, *plan, row) : RowTargets{};
  if (model.unflattens) feed.targets = targets.values;
  const std::vector<Value> outputs = forward(model.network, example.weights, feed);
  std::optional<Value> loss;
  if (plan != nullptr) loss = row_loss(*plan, outputs, targets, graph.view(example.is_real));
  return write_predictions(program, model, outputs, loss, 1, predictions);
}

}  // namespace nnrun
