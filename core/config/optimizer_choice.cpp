#include "config/optimizer_choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/optimizer_keys.hpp"

namespace nnrun {
namespace {

/// An iteration of lm costs the target values times the square of the weights.
constexpr int64_t most_weights_for_lm = 2500, most_values_for_lm = 50'000;

std::optional<OptimizerChoice> if_any_given(const std::vector<SettingBase*>& keys,
                                            const char* name) {
  const auto given = std::ranges::find_if(keys, &SettingBase::given);
  if (given == keys.end()) return std::nullopt;
  return OptimizerChoice{name, fmt::format("{} is given", (*given)->key)};
}

}  // namespace

std::optional<OptimizerChoice> choose_optimizer_by_keys(Job& job) {
  if (*job.train.loss != "mse") return OptimizerChoice{"adam", "the loss is " + *job.train.loss};
  std::vector<SettingBase*> keys = minibatch_keys(job);
  if (job.train.batch->kind == BatchSize::Kind::rows) keys.push_back(&job.train.batch);
  return if_any_given(keys, "adam");
}

OptimizerChoice choose_optimizer_by_data(Job& job, const Dataset& data, const Network& network) {
  if (data.schema.task == Task::classification) return {"adam", "the targets are classes"};
  for (const auto& keys : {damping_keys(job), target_keys(job)}) {
    if (const auto choice = if_any_given(keys, "lm")) return *choice;
  }
  const int64_t weights = network.parameter_count();
  const int64_t values = static_cast<int64_t>(data.train.rows) * network.output_width();
  if (weights > most_weights_for_lm) {
    return {"adam", fmt::format("{} weights are more than {}", weights, most_weights_for_lm)};
  }
  if (values > most_values_for_lm) {
    return {"adam", fmt::format("{} target values are more than {}", values, most_values_for_lm)};
  }
  return {"lm", fmt::format("a least-squares fit of {} weights to {} target values is small",
                            weights, values)};
}

}  // namespace nnrun
