#include "training/rows.hpp"

#include <algorithm>
#include <cmath>

#include "network/initial_weights.hpp"
#include "store/reals.hpp"

namespace nnrun {
namespace {

constexpr const char* inputs_name = "inputs";
constexpr const char* targets_name = "targets";
constexpr const char* row_weights_name = "row_weights";

int64_t all_rows(const Dataset& data) {
  return static_cast<int64_t>(data.train.rows + data.validation.rows + data.test.rows);
}

Type target_type(const Plan& plan) { return plan.loss->for_classes ? Type::i32 : plan.type(); }

int64_t target_width(const Plan& plan) { return std::ssize(plan.data.schema.targets); }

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

}  // namespace

std::array<const Split*, 3> splits_of(const Dataset& data) {
  return {&data.train, &data.validation, &data.test};
}

double row_mass(const Split& split, size_t row) {
  double targets = split.classes.empty() ? 0 : 1;
  for (size_t column = 0; column < split.targets.columns(); ++column) {
    if (!std::isnan(split.targets.at(row, column))) ++targets;
  }
  return split.weights.empty() ? targets : targets * split.weights.at(row, 0);
}

double total_mass(const Split& split) {
  double total = 0;
  for (size_t row = 0; row < split.rows; ++row) total += row_mass(split, row);
  return total;
}

Workspace load_workspace(const Plan& plan, Device device) {
  Workspace workspace(std::move(device));
  workspace.allocate(array::weights, plan.type(), plan.network.flat_size())
      .write(initial_weights(plan.network, *plan.job.seed));
  upload(workspace, plan.data, inputs_name, plan.type(), plan.network.input_width(),
         [](const Split& split) { return split.inputs.bytes(); });
  upload(workspace, plan.data, targets_name, target_type(plan), target_width(plan),
         [](const Split& split) {
           return split.classes.empty() ? split.targets.bytes()
                                        : std::as_bytes(std::span(split.classes));
         });
  if (is_weighted(plan)) {
    upload(workspace, plan.data, row_weights_name, plan.type(), 1,
           [](const Split& split) { return split.weights.bytes(); });
  }
  return workspace;
}

Workspace load_workspace(Type type, std::span<const double> weights, const Matrix& inputs,
                         Device device) {
  Workspace workspace(std::move(device));
  workspace.allocate(array::weights, type, std::ssize(weights)).write(weights);
  workspace.allocate(inputs_name, type, static_cast<int64_t>(inputs.rows() * inputs.columns()))
      .memory.write_bytes(inputs.bytes());
  return workspace;
}

Value NetworkOnRows::inputs(NamedProgram& program, Value index) const {
  const int64_t width = network.input_width();
  index.graph().set_label("inputs");
  return index.graph().gather(program.named(inputs_name, type, rows * width), rows, width, index);
}

NetworkOnRows network_on_rows(const Plan& plan) {
  return {plan.type(), plan.network, all_rows(plan.data)};
}

RowLoss::RowLoss(NamedProgram& program, const Plan& plan, Value index) : plan_(plan), target_(0) {
  const auto gather = [&, rows = all_rows(plan.data)](const char* name, Type type, int64_t width) {
    index.graph().set_label(name);
    return index.graph().gather(program.named(name, type, rows * width), rows, width, index);
  };
  target_ = gather(targets_name, target_type(plan), target_width(plan));
  if (is_weighted(plan)) weight_ = gather(row_weights_name, plan.type(), 1);
}

Value RowLoss::of(Value output, Value is_real) const {
  const bool has_gaps = std::ranges::any_of(
      splits_of(plan_.data), [](const Split* split) { return split->missing_targets > 0; });
  output.graph().set_label("loss");
  const Value loss = sum(plan_.loss->of({output, target_, has_gaps, *plan_.job.train.huber_delta}));
  return select(is_real, weight_ ? loss * *weight_ : loss, 0);
}

}  // namespace nnrun
