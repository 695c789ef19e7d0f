#include "training/plan_text.hpp"

#include <fmt/core.h>

#include "program/catalog.hpp"
#include "training/memory_need.hpp"

namespace nnrun {
namespace {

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
  names.reserve(schema.targets.size());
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

std::vector<Fact> describe(const Plan& plan, const Device& device) {
  const Dataset& data = plan.data;
  const MemoryNeed memory = memory_need(plan);
  std::vector<Fact> facts;
  facts.reserve(data.remarks.notes.size());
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
                {"memory", "about " + size_text(memory.arrays + memory.rows)},
                {"auto", listed(plan.automatic)},
                {"defaults", defaults_text(plan.job)}});
  return facts;
}

}  // namespace nnrun
