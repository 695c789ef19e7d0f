#include "config/forecast/network.hpp"

#include <algorithm>
#include <utility>

#include "config/recipe.hpp"
#include "data/forecast/windows.hpp"
#include "train/forecast/linear_start.hpp"

namespace nnrun {
namespace {

WindowNorm norm_of(WindowNorm::Kind kind, const ForecastRule& rule) {
  return {kind, std::ssize(rule.targets),
          kind == WindowNorm::Kind::log ? rule.targets.front().scaling.apply(0) + 0.0 : 0};
}

bool can_take_logarithms(const ForecastRule& rule) {
  const auto has_the_same_zero = [&](const TargetColumn& it) {
    return it.scaling.apply(0) == rule.targets.front().scaling.apply(0);
  };
  return std::ranges::all_of(rule.target_ranges, [](Limits it) { return it.low > 0; }) &&
         std::ranges::all_of(rule.targets, has_the_same_zero);
}

/// Cuts the windows again, with dropouts as holes or without.
void take_logarithms(bool takes, std::span<const Limits> limits, Dataset& data) {
  if (takes == data.schema.forecast->takes_logarithms) return;
  const auto rule = std::make_shared<ForecastRule>(*data.schema.forecast);
  rule->takes_logarithms = takes;
  data.schema.forecast = rule;
  for (Split* split : {&data.train, &data.validation, &data.test}) {
    const Precision precision = std::exchange(split->inputs, {}).precision();
    split->inputs = windows_at(data.schema, *split->origins->set, split->origins->list, precision,
                               split == &data.train ? limits : std::span<const Limits>());
  }
}

void choose_by_linear_error(Job& job, std::span<const Limits> limits, Dataset& data) {
  using enum WindowNorm::Kind;
  const ForecastRule rule = *data.schema.forecast;
  Setting<WindowNorm::Kind>& key = job.model.window_norm;
  if (key.given() && *key == log && !can_take_logarithms(rule))
    key.refuse("\"log\" needs targets that are above 0 in every training row");
  if (key.is_set()) return;
  // Each has a handicap by how much it risks on new levels and sizes.
  std::vector<std::pair<WindowNorm::Kind, double>> kinds;
  if (!data.has_unlike_series) kinds = {{level, 1}, {none, 1.01}};
  if (rule.history > 2 || kinds.empty()) kinds.emplace_back(scale, 1.01);
  if (can_take_logarithms(rule)) kinds.emplace_back(log, 1.02);
  double least = HUGE_VAL;
  for (const auto& [kind, handicap] : kinds) {
    take_logarithms(kind == log, limits, data);
    const double error = handicap * linear_forecast_error(data, norm_of(kind, rule));
    if (error < least) key.choose(kind);
    least = std::fmin(least, error);
  }
}

}  // namespace

void choose_window_norm(Job& job, std::span<const Limits> limits, Dataset& data) {
  choose_by_linear_error(job, limits, data);
  const bool is_log = *job.model.window_norm == WindowNorm::Kind::log;
  take_logarithms(is_log, limits, data);
  if (is_log)
    warn_of_dropouts(*data.schema.forecast, *data.train.origins->set, data.places,
                     data.diagnostics);
}

std::vector<Input> forecast_inputs(const Schema& schema) {
  const auto width = static_cast<int64_t>(schema.input_width());
  const auto own = static_cast<int64_t>(schema.forecast->history * schema.forecast->targets.size());
  std::vector<Input> inputs{{"history", 0, own}};
  if (width > own) inputs.push_back({"known", own, width - own});
  return inputs;
}

std::vector<Layer> forecast_layers(std::vector<Layer> chain, const Job& job, const Schema& schema) {
  const std::vector<Input> inputs = forecast_inputs(schema);
  const Layer window{.size = inputs.front().width,
                     .activation = &all_activations().front(),
                     .name = "window",
                     .from = {{inputs.front().name}},
                     .window = norm_of(*job.model.window_norm, *schema.forecast)};
  std::vector<Link> cells{{window.name}};
  if (inputs.size() > 1) cells.push_back({inputs.back().name});
  chain.back().from.insert(chain.back().from.end(), cells.begin(), cells.end());
  chain.front().from = cells;
  chain.back().activation = window.activation;
  chain.back().restores_window = true;
  chain.insert(chain.begin(), window);
  return chain;
}

KeyValues linear_forecast_recipe() {
  return {{"model.hidden", "[]"},
          {"train.epochs", "1"},
          {"train.learning_rate", "1e-9"},
          {"train.patience", "0"}};
}

Recipes forecast_recipes(const Job& job, const Dataset& data) {
  using namespace recipe;
  const auto rows = static_cast<int64_t>(data.train.rows);
  const bool is_thorough = *job.search.effort == Effort::best;
  const int64_t width = is_thorough ? 128 : 64;
  const KeyValues common{{"model.activation", "relu"},    {"train.optimizer", "adamw"},
                         {"train.schedule", "one_cycle"}, {"train.clip_norm", "1"},
                         {"train.patience", "0"},         {"train.shards", "1"}};
  const auto trained = [&](double share, double rate, double decay) {
    return common | length(rows, share * (is_thorough ? 2 : 1)) | key("train.learning_rate", rate) |
           key("train.weight_decay", decay);
  };
  // Noisy series bear only a few cautious steps from the linear fit, and clean ones gain from many.
  Recipes all{trained(0.15, 0.002, 0.3) | layers(1, width) | dropout(0.3), linear_forecast_recipe(),
              trained(0.5, 0.005, 0.05) | layers(2, width)};
  if (is_thorough) all.push_back(trained(0.5, 0.003, 0.3) | layers(3, 2 * width) | dropout(0.1));
  return all;
}

}  // namespace nnrun
