#include "train/programs/rows.hpp"

#include <algorithm>

namespace nnrun {
namespace {

enum FoldSize { first_row, first_sequence, fold_examples, fold_size_count };

Operand fold_size(NamedProgram& program, FoldSize which) {
  return program.named(array::fold_sizes, Type::i32, fold_size_count).at(which);
}

/// The columns [first, first + count) of a table's rows.
struct Columns {
  const NetworkOnRows& model;
  const char* table;
  Type type;
  int64_t row_width = 1;
  FoldSize start = first_row;

  Value gather(NamedProgram& program, Value indices, int64_t first = 0, int64_t count = 1,
               std::span<const int64_t> categories = {}) const {
    const int64_t rows = start == first_row ? model.rows : model.sequences;
    const Operand all = program.common(table, type, rows * row_width).along(Axis::k, row_width);
    indices.graph().set_label(table);
    if (model.has_folds) indices = indices + indices.graph().view(fold_size(program, start));
    return indices.graph().gather(all.at(first), rows, count, indices, categories);
  }
};

}  // namespace

Value NetworkOnRows::input(NamedProgram& program, const Input& input, Value indices) const {
  const Columns table{*this, array::inputs, type, stored_width()};
  if (stored_categories.empty()) return table.gather(program, indices, input.first, input.width);
  const auto stored_before = [&](int64_t place) {
    int64_t stored = 0;
    while (place > 0) place -= std::max<int64_t>(stored_categories[stored++], 1);
    return stored;
  };
  const int64_t first = stored_before(input.first);
  const int64_t count = stored_before(input.first + input.width) - first;
  return table.gather(program, indices, first, count,
                      std::span(stored_categories).subspan(first, count));
}

std::vector<Value> NetworkOnRows::targets(NamedProgram& program, Value row) const {
  if (task == Task::classification) {
    return {Columns{*this, array::targets, Type::i32}.gather(program, row)};
  }
  const Columns table{*this, array::targets, type, network.output_width()};
  std::vector<Value> targets;
  for (const Layer* layer : network.outputs()) {
    targets.push_back(table.gather(program, row, layer->first_output.value_or(0), layer->size));
  }
  return targets;
}

Value NetworkOnRows::sequence_of(NamedProgram& program, Value row) const {
  return Columns{*this, array::row_sequences, Type::i32}.gather(program, row);
}

Extent NetworkOnRows::extent(NamedProgram& program, Value sequence) const {
  const Columns table{*this, array::extents, Type::i32, 2, first_sequence};
  return {table.gather(program, sequence, 0), table.gather(program, sequence, 1)};
}

Operand example_count(NamedProgram& program, const Plan& plan) {
  if (plan.has_folds()) return fold_size(program, fold_examples);
  return constant(Type::i32, static_cast<double>(plan.examples));
}

Operand sample_weight(NamedProgram& program, const Plan& plan, bool inverted) {
  if (plan.has_folds())
    return program.named(array::fold_weights, plan.type, 2).at(inverted ? 1 : 0);
  const double total = plan.folds.front().sample_weight;
  return constant(plan.type, inverted ? 1 / total : total);
}

NetworkOnRows network_on_rows(const Plan& plan) {
  return {plan.type,      plan.task,        plan.network,           plan.rows,
          plan.sequences, plan.has_folds(), plan.stored_categories, plan.unflattens};
}

NetworkOnRows network_on_rows(const Ensemble& model, const Query& query) {
  return {model.type,
          model.schema.task,
          model.network,
          static_cast<int64_t>(query.rows),
          std::ssize(query.sequences),
          false,
          model.schema.stored_categories()};
}

RowTargets gather_targets(NamedProgram& program, const Plan& plan, Value row) {
  const NetworkOnRows model = network_on_rows(plan);
  RowTargets targets{model.targets(program, row)};
  if (plan.has_row_weights)
    targets.weight = Columns{model, array::row_weights, plan.type}.gather(program, row);
  return targets;
}

Value row_loss(const Plan& plan, std::span<const Value> outputs, const RowTargets& targets,
               Value counts) {
  counts.graph().set_label("loss");
  const auto of_output = [&](size_t output) {
    return sum(plan.loss->of(
        {outputs[output], targets.values[output], plan.has_missing_targets, plan.huber_delta}));
  };
  Value loss = of_output(0);
  for (size_t output = 1; output < outputs.size(); ++output) loss = loss + of_output(output);
  return select(counts, targets.weight ? loss * *targets.weight : loss, 0);
}

}  // namespace nnrun
