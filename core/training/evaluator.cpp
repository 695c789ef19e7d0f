#include "training/evaluator.hpp"

#include <algorithm>
#include <numeric>

#include "graph/lowering.hpp"
#include "network/forward.hpp"

namespace nnrun {
namespace {

constexpr const char* order_name = "evaluation_order";
constexpr const char* is_real_name = "evaluation_is_real";
constexpr const char* outputs_name = "outputs";
constexpr const char* losses_name = "chunk_losses";

constexpr int64_t row_block = 32;

/// Cuts `rows` into equal chunks, each small enough for its activations to be held at once.
int64_t chunk_rows_for(const Network& network, int64_t rows) {
  constexpr int64_t most_values = 1 << 22, most_rows = 1 << 14, usual_rows = 256;
  int64_t row_values = network.input_width();
  for (const Layer& layer : network.layers()) row_values += layer.size;
  const int64_t limit = std::clamp(most_values / row_values, row_block, most_rows);
  rows = std::max(rows, usual_rows);
  return divide_up(divide_up(rows, divide_up(rows, limit)), row_block) * row_block;
}

void add_part(Evaluation& evaluation, int64_t rows) {
  const int64_t first = evaluation.parts.empty() ? 0 : evaluation.parts.back().end_chunk;
  evaluation.parts.push_back({rows, first, first + divide_up(rows, evaluation.chunk_rows)});
}

/// Without a plan there are no losses.
void write_program(Evaluation& evaluation, const NetworkOnRows& model, Task task,
                   const Plan* plan) {
  NamedProgram& program = evaluation.program;
  const int64_t chunks = evaluation.parts.back().end_chunk, size = evaluation.chunk_rows;
  const auto write_row = [&](Axis chunk, Axis row) {
    const auto own = [&](const char* name, Type type, int64_t width) {
      const Operand all = program.named(name, type, chunks * size * width);
      return all.along(chunk, size * width).along(row, width);
    };
    Graph graph;
    const Value index = graph.view(own(order_name, Type::i32, 1));
    const Value inputs = model.inputs(program, index);
    std::optional<RowLoss> row_loss;
    if (plan != nullptr) row_loss.emplace(program, *plan, index);
    const Value output = forward(model.network, model.weights(program), inputs);
    std::vector results{task == Task::classification ? softmax(output).probabilities : output};
    if (row_loss) {
      results.push_back(row_loss->of(output, graph.view(own(is_real_name, model.type, 1))));
    }

    const Lowering lowered(program, results);
    program.set_label(outputs_name);
    program.map(NNRUN_COPY, {1, output.width()},
                own(outputs_name, model.type, output.width()).along(Axis::n),
                {lowered.operand(results[0])});
    if (!row_loss) return;
    program.set_label("chunk loss");
    program.reduce(NNRUN_ADD, {}, {.count = size, .block = row_block, .across = true},
                   program.named(losses_name, model.type, chunks).along(chunk),
                   lowered.operand(results[1]));
  };
  program.loop(chunks, NNRUN_RANGED, [&](Axis chunk) {
    program.loop(size, NNRUN_INDEPENDENT, [&](Axis row) { write_row(chunk, row); });
  });
}

}  // namespace

// The chunks fit the validation rows, which run every epoch. So no other split's size can change
// the order in which their losses are added.
Evaluation::Evaluation(const Plan& plan)
    : output_width(plan.network.output_width()),
      chunk_rows(chunk_rows_for(plan.network, plan.validates()
                                                  ? static_cast<int64_t>(plan.data.validation.rows)
                                                  : plan.train_rows())),
      program(*plan.job.math == MathMode::fast) {
  for (const Split* split : splits_of(plan.data))
    add_part(*this, static_cast<int64_t>(split->rows));
  write_program(*this, network_on_rows(plan), plan.data.schema.task, &plan);
}

Evaluation::Evaluation(const NetworkOnRows& model, Task task)
    : output_width(model.network.output_width()),
      chunk_rows(chunk_rows_for(model.network, model.rows)) {
  add_part(*this, model.rows);
  write_program(*this, model, task, nullptr);
}

Evaluator::Evaluator(Evaluation evaluation, Workspace& workspace)
    : evaluation_(std::move(evaluation)),
      workspace_(workspace),
      executable_(workspace.prepare(evaluation_.program)) {
  const bool has_losses = evaluation_.program.names().contains(is_real_name);
  std::vector<int32_t> order;
  int32_t first_row = 0;
  for (const Evaluation::Part& part : evaluation_.parts) {
    if (part.rows == 0) continue;
    if (has_losses) workspace[is_real_name].write(std::vector(part.rows, 1.0), std::ssize(order));
    for (int64_t row = 0; row < part.rows; ++row) order.push_back(first_row++);
    order.resize(part.end_chunk * evaluation_.chunk_rows, first_row - 1);
  }
  workspace[order_name].memory.write(order);
}

double Evaluator::loss(size_t part) const {
  const auto [rows, first, end] = evaluation_.parts[part];
  executable_.run(first, end);
  const std::vector<double> losses = workspace_[losses_name].read(first, end - first);
  return std::accumulate(losses.begin(), losses.end(), 0.0);
}

std::vector<double> Evaluator::outputs(size_t part) const {
  const auto [rows, first, end] = evaluation_.parts[part];
  const int64_t width = evaluation_.output_width;
  executable_.run(first, end);
  return workspace_[outputs_name].read(first * evaluation_.chunk_rows * width, rows * width);
}

}  // namespace nnrun
