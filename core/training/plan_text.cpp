#include "training/plan_text.hpp"

#include <fmt/core.h>

#include "program/catalog.hpp"
#include "training/epoch_program.hpp"
#include "training/evaluator.hpp"

namespace nnrun {
namespace {

uint64_t bytes_of(const nnrun_buffer& buffer) {
  return buffer.count * nnrun_type_size(buffer.type);
}

uint64_t row_bytes(NamedProgram& program) {
  program.view();  // Finds the owners.
  uint64_t bytes = 0;
  for (const nnrun_buffer& buffer : program.buffers()) {
    if (buffer.owner < 0) continue;
    const nnrun_instruction& loop = program.instructions()[buffer.owner];
    if ((loop.flags & NNRUN_INDEPENDENT) != 0) bytes += bytes_of(buffer) * loop.count;
  }
  return bytes;
}

std::string listed(const std::vector<std::string>& names) {
  constexpr size_t most = 12;
  std::string text;
  for (size_t index = 0; index < std::min(names.size(), most); ++index) {
    text += (index == 0 ? "" : ", ") + names[index];
  }
  if (names.size() <= most) return text;
  return fmt::format("{} ... {} ({} in all)", text, names.back(), names.size());
}

std::string inputs_text(const Schema& schema) {
  std::vector<std::string> names;
  for (const InputColumn& column : schema.inputs) {
    names.push_back(column.name);
    if (column.is_text()) names.back() += fmt::format(" ({} categories)", column.width());
  }
  return listed(names);
}

std::string targets_text(const Schema& schema) {
  std::vector<std::string> names;
  for (const TargetColumn& column : schema.targets) names.push_back(column.name);
  if (schema.task == Task::regression) return listed(names) + " (regression)";
  return fmt::format("{} (classes: {})", listed(names), listed(schema.labels));
}

std::string network_text(const Plan& plan) {
  const Network& network = plan.network;
  std::string text = std::to_string(network.input_width());
  for (const Layer& layer : network.layers()) text += fmt::format("-{}", layer.size);
  if (network.layers().size() > 1)
    text += fmt::format(", {}", network.layers()[0].activation->name);
  return fmt::format("{}, {} output, {} parameters in {}", text,
                     plan.loss->for_classes ? "softmax" : network.layers().back().activation->name,
                     network.parameter_count(), type_name(static_cast<uint32_t>(plan.type())));
}

std::string training_text(const Plan& plan) {
  const TrainSettings& train = plan.job.train;
  return fmt::format("{} on {}, at most {} of {}, batch {}", *train.optimizer, *train.loss,
                     counted(*train.epochs, "epoch"), counted(plan.steps(), "step"), plan.batch());
}

std::string defaults_text(const Job& job) {
  std::string text;
  for (const auto& [key, value] : defaults_used(job)) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", key, value);
  }
  return text;
}

}  // namespace

uint64_t memory_needed(const Plan& plan) {
  NamedProgram programs[] = {epoch_program(plan), Evaluation(plan).program};
  std::map<std::string, uint64_t> arrays;
  uint64_t bytes = 0;
  for (NamedProgram& program : programs) {
    bytes += row_bytes(program);
    for (const auto& [name, first] : program.names()) {
      arrays[name] = bytes_of(program.buffers()[first.buffer]);
    }
  }
  for (const auto& [name, size] : arrays) bytes += size;
  // The gradient, and the best weights.
  return bytes + arrays[array::weights] * (plan.validates() ? 2 : 1);
}

std::vector<Fact> describe(const Plan& plan, const Device& device) {
  const Dataset& data = plan.data;
  std::vector<Fact> facts;
  for (const std::string& note : data.remarks.notes) facts.push_back({"data", note});
  facts.insert(facts.end(),
               {{"inputs", inputs_text(data.schema)},
                {"targets", targets_text(data.schema)},
                {"split", fmt::format("{} training, {} validation and {} test rows",
                                      data.train.rows, data.validation.rows, data.test.rows)},
                {"network", network_text(plan)},
                {"training", training_text(plan)},
                {"backend", fmt::format("{}, device {}: {}", device.plugin().name(),
                                        device.info().index, device.info().name)},
                {"memory", "about " + size_text(memory_needed(plan))},
                {"defaults", defaults_text(plan.job)}});
  return facts;
}

}  // namespace nnrun
