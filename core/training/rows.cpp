#include "training/rows.hpp"

#include <algorithm>

#include "store/reals.hpp"

namespace nnrun {
namespace {

constexpr const char* inputs_name = "inputs";
constexpr const char* targets_name = "targets";
constexpr const char* row_weights_name = "row_weights";
constexpr const char* extents_name = "sequences";
constexpr const char* row_sequences_name = "row_sequences";

int64_t all_rows(const Dataset& data) {
  return static_cast<int64_t>(data.train.rows + data.validation.rows + data.test.rows);
}

bool is_weighted(const Plan& plan) { return !plan.data.train.weights.empty(); }

template <typename BytesOf>
void upload(Workspace& workspace, const Dataset& data, const char* name, Type type, int64_t width,
            const BytesOf& bytes_of) {
  const Array& array = workspace.allocate(name, type, all_rows(data) * width);
  uint64_t offset = 0;
  for (const Split* split : splits_of(data)) {
    if (split->rows > 0) array.memory.write_bytes(bytes_of(*split), offset);
    offset += split->rows * width * size_of(type);
  }
}

void upload(Workspace& workspace, const char* name, Type type,
            std::initializer_list<const Matrix*> tables) {
  size_t elements = 0, start = 0;
  for (const Matrix* table : tables) elements += table->rows() * table->columns();
  const Array& array = workspace.allocate(name, type, static_cast<int64_t>(elements));
  for (const Matrix* table : tables) {
    table->for_each_piece([&](std::span<const std::byte> bytes, size_t offset) {
      array.memory.write_bytes(bytes, start + offset);
    });
    start += table->rows() * table->row_size();
  }
}

std::vector<Sequence> all_sequences(const Dataset& data) {
  std::vector<Sequence> all = data.windows;
  for (size_t first = 0; const Split* split : splits_of(data)) {
    for (const Sequence& own : split->sequences) all.push_back({first + own.first, own.length});
    first += split->rows;
  }
  return all;
}

void upload_sequences(Workspace& workspace, const NetworkOnRows& model,
                      std::span<const Sequence> sequences) {
  if (sequences.empty()) return;
  std::vector<int32_t> words;
  for (const Sequence& sequence : sequences) {
    words.push_back(static_cast<int32_t>(sequence.first));
    words.push_back(static_cast<int32_t>(sequence.last()));
  }
  workspace.allocate(extents_name, Type::i32, std::ssize(words)).memory.write(words);
  if (model.network.takes_sequences()) return;
  words.assign(model.rows, 0);
  for (int32_t index = 0; const Sequence& sequence : sequences) {
    std::ranges::fill(std::span(words).subspan(sequence.first, sequence.length), index++);
  }
  workspace.allocate(row_sequences_name, Type::i32, model.rows).memory.write(words);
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

Workspace load_workspace(const Plan& plan, Device device, std::vector<uint64_t> seeds,
                         std::shared_ptr<Link> link) {
  if (seeds.empty()) seeds.push_back(*plan.job.seed);
  Workspace workspace(std::move(device), std::move(seeds), std::move(link));
  const int64_t size = plan.network.flat_size();
  const Array& weights =
      workspace.allocate(array::weights, plan.type(), workspace.members() * size);
  for (int64_t member = 0; const uint64_t seed : workspace.seeds()) {
    weights.write(first_weights(plan, seed), size * member++);
  }
  upload(workspace, inputs_name, plan.type(),
         {&plan.data.train.inputs, &plan.data.validation.inputs, &plan.data.test.inputs});
  upload(workspace, plan.data, targets_name, plan.loss->for_classes ? Type::i32 : plan.type(),
         std::ssize(plan.data.schema.targets), [](const Split& split) {
           return split.classes.empty() ? split.targets.bytes()
                                        : std::as_bytes(std::span(split.classes));
         });
  if (is_weighted(plan)) {
    upload(workspace, plan.data, row_weights_name, plan.type(), 1,
           [](const Split& split) { return split.weights.bytes(); });
  }
  upload_sequences(workspace, network_on_rows(plan), all_sequences(plan.data));
  return workspace;
}

Workspace load_workspace(const Committee& model, const Query& query, Device device) {
  Workspace workspace(std::move(device));
  workspace.allocate(array::weights, model.type, model.network.flat_size());
  upload(workspace, inputs_name, model.type, {&query.inputs});
  if (model.network.has_feedback()) upload(workspace, targets_name, model.type, {&query.targets});
  upload_sequences(workspace, network_on_rows(model, query), query.sequences);
  return workspace;
}

Value NetworkOnRows::input(NamedProgram& program, const Input& input, Value indices) const {
  return Columns{inputs_name, type, rows, network.input_width()}.gather(program, indices,
                                                                        input.first, input.width);
}

std::vector<Value> NetworkOnRows::targets(NamedProgram& program, Value row) const {
  if (task == Task::classification) {
    return {Columns{targets_name, Type::i32, rows}.gather(program, row)};
  }
  const Columns table{targets_name, type, rows, network.output_width()};
  std::vector<Value> targets;
  for (const Layer* layer : network.outputs()) {
    targets.push_back(table.gather(program, row, layer->first_output.value_or(0), layer->size));
  }
  return targets;
}

Value NetworkOnRows::sequence_of(NamedProgram& program, Value row) const {
  return Columns{row_sequences_name, Type::i32, rows}.gather(program, row);
}

Extent NetworkOnRows::extent(NamedProgram& program, Value sequence) const {
  const Columns table{extents_name, Type::i32, sequences, 2};
  return {table.gather(program, sequence, 0), table.gather(program, sequence, 1)};
}

NetworkOnRows network_on_rows(const Plan& plan) {
  size_t sequences = plan.data.windows.size();
  for (const Split* split : splits_of(plan.data)) sequences += split->sequences.size();
  return {plan.type(), plan.data.schema.task, plan.network, all_rows(plan.data),
          static_cast<int64_t>(sequences)};
}

NetworkOnRows network_on_rows(const Committee& model, const Query& query) {
  return {model.type, model.schema.task, model.network, static_cast<int64_t>(query.rows),
          std::ssize(query.sequences)};
}

RowTargets gather_targets(NamedProgram& program, const Plan& plan, Value row) {
  RowTargets targets{network_on_rows(plan).targets(program, row)};
  if (is_weighted(plan)) {
    targets.weight =
        Columns{row_weights_name, plan.type(), all_rows(plan.data)}.gather(program, row);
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
