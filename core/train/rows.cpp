#include "train/rows.hpp"

#include <algorithm>

namespace nnrun {
namespace {

int64_t all_rows(const Dataset& data) {
  return static_cast<int64_t>(data.train.rows + data.validation.rows + data.test.rows);
}

/// The columns [first, first + count) of a table's rows.
struct Columns {
  const char* table;
  Type type;
  int64_t rows;
  int64_t row_width = 1;

  Value gather(NamedProgram& program, Value indices, int64_t first = 0, int64_t count = 1) const {
    const Operand all = program.common(table, type, rows * row_width).along(Axis::k, row_width);
    indices.graph().set_label(table);
    return indices.graph().gather(all.at(first), rows, count, indices);
  }
};

}  // namespace

std::array<const Split*, 3> splits_of(const Dataset& data) {
  return {&data.train, &data.validation, &data.test};
}

Value NetworkOnRows::input(NamedProgram& program, const Input& input, Value indices) const {
  return Columns{array::inputs, type, rows, network.input_width()}.gather(program, indices,
                                                                          input.first, input.width);
}

std::vector<Value> NetworkOnRows::targets(NamedProgram& program, Value row) const {
  if (task == Task::classification) {
    return {Columns{array::targets, Type::i32, rows}.gather(program, row)};
  }
  const Columns table{array::targets, type, rows, network.output_width()};
  std::vector<Value> targets;
  for (const Layer* layer : network.outputs()) {
    targets.push_back(table.gather(program, row, layer->first_output.value_or(0), layer->size));
  }
  return targets;
}

Value NetworkOnRows::sequence_of(NamedProgram& program, Value row) const {
  return Columns{array::row_sequences, Type::i32, rows}.gather(program, row);
}

Extent NetworkOnRows::extent(NamedProgram& program, Value sequence) const {
  const Columns table{array::extents, Type::i32, sequences, 2};
  return {table.gather(program, sequence, 0), table.gather(program, sequence, 1)};
}

NetworkOnRows network_on_rows(const Plan& plan) {
  size_t sequences = plan.data.windows.size();
  for (const Split* split : splits_of(plan.data)) sequences += split->sequences.size();
  return {plan.type(), plan.data.schema.task, plan.network, all_rows(plan.data),
          static_cast<int64_t>(sequences)};
}

NetworkOnRows network_on_rows(const Ensemble& model, const Query& query) {
  return {model.type, model.schema.task, model.network, static_cast<int64_t>(query.rows),
          std::ssize(query.sequences)};
}

RowTargets gather_targets(NamedProgram& program, const Plan& plan, Value row) {
  RowTargets targets{network_on_rows(plan).targets(program, row)};
  if (!plan.data.train.weights.empty()) {
    targets.weight =
        Columns{array::row_weights, plan.type(), all_rows(plan.data)}.gather(program, row);
  }
  return targets;
}

Value row_loss(const Plan& plan, std::span<const Value> outputs, const RowTargets& targets,
               Value counts) {
  const bool has_gaps = std::ranges::any_of(
      splits_of(plan.data), [](const Split* split) { return split->missing_targets > 0; });
  counts.graph().set_label("loss");
  const auto of_output = [&](size_t output) {
    return sum(plan.loss->of(
        {outputs[output], targets.values[output], has_gaps, *plan.job.train.huber_delta}));
  };
  Value loss = of_output(0);
  for (size_t output = 1; output < outputs.size(); ++output) loss = loss + of_output(output);
  return select(counts, targets.weight ? loss * *targets.weight : loss, 0);
}

}  // namespace nnrun
