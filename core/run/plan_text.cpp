#include "run/plan_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include "data/forecast/rule.hpp"
#include "ir/catalog.hpp"
#include "nn/state_space.hpp"
#include "run/report/network_text.hpp"
#include "run/report/summary.hpp"
#include "train/loading.hpp"
#include "train/memory_need.hpp"
#include "train/model_batch.hpp"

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

std::string window_text(const Schema& schema) {
  std::vector<std::string> names;
  for (const WindowColumn& it : schema.forecast->columns) {
    names.push_back(it.column.name);
    if (it.cells() == 1) continue;
    names.back() += fmt::format(" (the last {}{})", it.past,
                                it.ahead > 0 ? fmt::format(", and {} ahead", it.ahead) : "");
  }
  return listed(names);
}

std::string inputs_text(const Schema& schema) {
  if (schema.forecast) return window_text(schema);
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
  for (const TargetColumn& column : schema.file_targets()) names.push_back(column.name);
  if (schema.forecast)
    return fmt::format("{} (a forecast of {})", listed(names), counted(schema.horizon(), "step"));
  if (schema.task == Task::regression) return listed(names) + " (regression)";
  return fmt::format("{} (classes: {})", listed(names), listed(schema.labels));
}

std::string layer_text(const Layer& layer) {
  std::string sources;
  for (const Link& link : layer.from) {
    sources +=
        fmt::format("{}{} [{}]", sources.empty() ? "" : ", ", link.source, delays_text(link));
  }
  std::string modules;
  for (const std::string& text : module_texts(layer)) modules += ", " + text;
  return fmt::format("{}: {} {}{}{}{}, from {}", layer.name, shape_text(layer), kind_text(layer),
                     modules, layer.has_bias ? "" : " without bias",
                     layer.first_output ? ", output" : "", sources);
}

std::string chain_text(const Plan& plan) {
  const std::vector<Layer>& layers = plan.network.layers();
  std::string text = std::to_string(plan.network.input_width());
  for (const Layer& layer : layers) text += fmt::format("-{}", layer.size);
  if (layers.size() > 1) text += ", " + kind_text(layers[0]);
  text += fmt::format(", {} output", plan.loss->for_classes ? "softmax" : kind_text(layers.back()));
  const std::vector<Link>& from = layers[0].from;
  if (plan.network.has_taps()) text += fmt::format(", delays [{}]", delays_text(from[0]));
  if (plan.network.has_feedback()) text += fmt::format(", feedback [{}]", delays_text(from.back()));
  return text;
}

std::vector<Fact> network_facts(const Plan& plan, bool is_custom) {
  const Network& network = plan.network;
  const bool lists_layers = is_custom || plan.data().schema.forecast || network.has_modules() ||
                            is_state_space(network) || network.has_branch_outputs();
  std::vector<Fact> facts{
      {"network",
       fmt::format("{}, {} parameters in {}",
                   lists_layers ? counted(std::ssize(network.layers()), "layer") : chain_text(plan),
                   network.parameter_count(), type_name(static_cast<uint32_t>(plan.type)))}};
  if (!lists_layers) return facts;
  if (const ConvStack& stack = network.convolutions(); stack.depth > 0) {
    facts.push_back({"network", fmt::format("convolutions slide {}", axis_text(stack.axis))});
  }
  for (const Layer& layer : network.layers()) facts.push_back({"network", layer_text(layer)});
  return facts;
}

std::string batch_text(const Plan& plan, const TrainSettings& train) {
  const int64_t batch = plan.members.front().batch;
  if (!plan.network.takes_sequences()) return std::to_string(batch);
  return fmt::format("{} of {}{} rows{}", counted(batch, *train.window > 0 ? "window" : "sequence"),
                     plan.padding.is_needed ? "up to " : "",
                     plan.has_long_sequences() ? plan.buckets.front() : plan.padding.steps,
                     plan.has_long_sequences() ? ", and longer ones alone" : "");
}

std::string training_text(const Plan& plan, const TrainSettings& train) {
  if (plan.optimizer->rule == nullptr) {
    return fmt::format("{} on {}, at most {}, each one step on all {}{}", *train.optimizer,
                       *train.loss, counted(*train.epochs, "epoch"), batch_text(plan, train),
                       plan.network.takes_sequences() ? "" : " rows");
  }
  return fmt::format("{} on {}, at most {} of {}, batch {}", *train.optimizer, *train.loss,
                     counted(*train.epochs, "epoch"), counted(plan.steps, "step"),
                     batch_text(plan, train));
}

std::string memory_text(const Plan& plan, const Device& device, bool is_alone) {
  const MemoryNeed need = memory_need(plan);
  const uint64_t streamed = streamed_bytes(plan, device);
  const int64_t members = plan.members_per_device,
                at_once = model_batch_size(plan, device, members);
  const std::optional<uint64_t> measured =
      is_alone ? measured_working_bytes(plan, need, device) : std::nullopt;
  const uint64_t on_device =
      need.common - streamed + at_once * (need.arrays - need.common + measured.value_or(need.rows));
  const uint64_t on_host = held_data_bytes(plan) + need.host.all();
  const bool is_host = device.info().kind == NNRUN_DEVICE_CPU;
  std::string text = "about " + size_text(on_device + (is_host ? on_host : 0));
  if (members > 1) {
    text += at_once == members ? " for all members at once"
                               : fmt::format(" for {} at a time", counted(at_once, "member"));
  }
  if (!is_host) text += fmt::format(", and {} on the host", size_text(on_host));
  if (plan.network.takes_sequences() && !measured) {
    text += fmt::format("; {} of it holds whole batches, where cpu needs only its threads' part",
                        size_text(at_once * need.rows));
  }
  if (streamed == 0) return text;
  return text + fmt::format("; the data's {} don't fit, and are streamed", size_text(streamed));
}

std::string defaults_text(const Job& job) {
  std::string text;
  for (const auto& [key, value] : defaults_used(job)) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", key, value);
  }
  return text;
}

std::string split_text(const Dataset& data) {
  if (data.folds == 1 && !data.schema.forecast) {
    return fmt::format("{} training rows, of which {} validate, and {} test rows",
                       data.train.own_rows, std::ranges::count(data.fold_of_row, 0),
                       data.test.own_rows);
  }
  if (data.folds > 0) {
    return fmt::format("{} training rows in {}, and {} test rows", data.train.own_rows,
                       counted(static_cast<int64_t>(data.folds), "fold"), data.test.own_rows);
  }
  return fmt::format("{} training, {} validation and {} test rows", data.train.own_rows,
                     data.validation.own_rows, data.test.own_rows);
}

/// Of a search, the one with the most weights.
const Plan& plan_to_show(const RunPlan& run_plan, const TargetPlan& target) {
  return run_plan.plan_of(std::ranges::max(target.members, {}, [&](size_t member) {
    return run_plan.plan_of(member).network.flat_size();
  }));
}

std::vector<Fact> facts_of(const Plan& plan, const TargetPlan& target, const Device& device,
                           bool is_alone) {
  const Dataset& data = *target.spec.data;
  std::vector<Fact> facts;
  facts.reserve(data.diagnostics.notes.size());
  for (const std::string& note : data.diagnostics.notes) facts.push_back({"data", note});
  facts.insert(facts.end(), {{"inputs", inputs_text(data.schema)},
                             {"targets", targets_text(data.schema)},
                             {"split", split_text(data)}});
  std::ranges::move(
      target.search ? search_facts(*target.search) : network_facts(plan, target.job.is_custom()),
      std::back_inserter(facts));
  if (!target.search) facts.push_back({"training", training_text(plan, target.job.train)});
  if (plan.is_fast) facts.push_back(fast_math_fact());
  facts.insert(facts.end(), {{"backend", fmt::format("{}, device {}: {}", device.plugin().name(),
                                                     device.info().index, device.info().name)},
                             {"memory", memory_text(plan, device, is_alone)},
                             {"auto", listed(target.automatic)},
                             {"defaults", defaults_text(target.job)}});
  return facts;
}

std::vector<Fact> facts_of_plans(const RunPlan& run_plan, const Device& device, bool is_alone) {
  std::vector<std::vector<Fact>> each;
  std::string targets;
  for (const TargetPlan& target : run_plan.targets) {
    each.push_back(facts_of(plan_to_show(run_plan, target), target, device, is_alone));
    targets += (targets.empty() ? "" : ", ") + target.spec.data->schema.targets.front().name;
  }
  if (each.size() == 1) return each.front();
  std::map<std::pair<std::string, std::string>, std::set<size_t>> plans_with;
  for (size_t plan = 0; plan < each.size(); ++plan) {
    for (const Fact& fact : each[plan]) plans_with[{fact.topic, fact.text}].insert(plan);
  }
  std::vector<Fact> facts;
  for (size_t plan = 0; plan < each.size(); ++plan) {
    const std::string& target = run_plan.targets[plan].spec.data->schema.targets.front().name;
    for (const Fact& fact : each[plan]) {
      if (fact.topic == "targets" && run_plan.plans[plan].loss->for_classes) {
        add_fact(facts, fact.topic, fact);
      } else if (fact.topic == "targets") {
        if (plan == 0) facts.push_back({fact.topic, targets + " (regression)"});
      } else if (plans_with[{fact.topic, fact.text}].size() < each.size()) {
        add_fact(facts, fact.topic, {fact.topic, fmt::format("{}: {}", target, fact.text)});
      } else if (plan == 0) {
        facts.push_back(fact);
      }
    }
  }
  return facts;
}

std::string members_text(const RunPlan& run_plan) {
  const size_t each = run_plan.members_each();
  if (each == 1) return "one network for each target";
  return fmt::format("{} members{}, with the seeds {} to {}; the model takes {} {}", each,
                     run_plan.targets.size() > 1 ? " for each target" : "", *run_plan.job.seed,
                     *run_plan.job.seed + each - 1,
                     *run_plan.job.ensemble.combine == Combine::best ? "the" : "their",
                     run_plan.combine_name());
}

}  // namespace

std::vector<Fact> describe(const RunPlan& run_plan, const Device& device, bool is_alone) {
  std::vector<Fact> facts = facts_of_plans(run_plan, device, is_alone);
  if (run_plan.members() == 1 || run_plan.round_rule) return facts;
  facts.insert(std::ranges::find(facts, "training", &Fact::topic),
               {"ensemble", members_text(run_plan)});
  return facts;
}

}  // namespace nnrun
