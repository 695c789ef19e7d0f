#include "config/window_portfolio.hpp"

#include <algorithm>
#include <cmath>

#include "base/named.hpp"
#include "config/recipe.hpp"
#include "data/dataset_views.hpp"
#include "data/remix.hpp"

namespace nnrun {
namespace {

/// After the first layer, each halves the window and has more filters, until few positions are
/// left.
KeyValues convolutions(int64_t taps, int64_t filters) {
  using namespace recipe;
  std::string list = fmt::format("{{ size = {}, kernel = 5 }}", filters);
  for (int64_t times = 2; taps > 8;
       taps = divide_up(taps, 2), times = std::min<int64_t>(times + 1, 4))
    list += fmt::format(", {{ size = {}, kernel = {}, stride = 2 }}", times * filters,
                        taps > 16 ? 5 : 3);
  return key("model.conv", "[" + list + "]") | layers(1, 12 * filters);
}

/// The deviance finds rare loads, which the squared error and huber would rather leave off, and the
/// sigmoid keeps them below their rating. Nothing where the targets or a given key rule it out.
KeyValues deviance_for(const Job& job, const Dataset& data) {
  const Setting<std::string>& activation = job.model.output_activation;
  const bool is_open =
      (!activation.given() || *activation == "exp" || *activation == "logsig" ||
       *activation == "sigmoid") &&
      (!job.train.loss.given() || named_by(job.train.loss, all_losses()).needs_positive_outputs);
  const auto is_negative = [](double it) { return it < 0; };
  if (!is_open || !has_rare_loads(data) || std::ranges::any_of(data.train.measured, is_negative))
    return {};
  return {{"train.loss", "poisson"}, {"model.output_activation", "sigmoid"}};
}

/// Spends the work of so many `epochs` on remixed rows. Nothing where there is none to spend.
KeyValues remix_for(const Job& job, const Dataset& data, int64_t epochs) {
  using namespace recipe;
  constexpr int64_t most_rows = 2'000'000, most_versions = 16;
  const int64_t versions =
      std::min({epochs / (job.train.epochs.given() ? *job.train.epochs : 2),
                most_rows / static_cast<int64_t>(data.train.rows), most_versions});
  if (versions < 2 || job.search.max_parameters.is_set() || job.train.remix.given() ||
      std::ranges::count(loads_of_the_input(data), true) == 0)
    return {};
  return key("train.remix", versions - 1) | key("train.epochs", (epochs + versions / 2) / versions);
}

}  // namespace

bool has_rare_loads(const Dataset& data) {
  const std::vector<double>& measured = data.train.measured;
  const std::vector<Limits> extremes = target_extremes(data);
  bool has_one = false;
  for (size_t target = 0; const auto [low, high] : extremes) {
    double count = 0, sum = 0, squares = 0;
    for (size_t cell = target++; cell < measured.size(); cell += extremes.size()) {
      if (std::isnan(measured[cell])) continue;
      const double value = std::min(measured[cell], high);
      ++count;
      sum += value;
      squares += value * value;
    }
    // A meter at rest may read a little below 0.
    if (low < 0 && low < -0.02 * high) return false;
    has_one = has_one || (sum > 0 && count * squares >= 5 * sum * sum);
  }
  return has_one;
}

Recipes recipes_for_a_window(const Job& job, const Dataset& data) {
  using namespace recipe;
  const auto rows = static_cast<int64_t>(data.train.rows);
  const bool is_thorough = *job.search.effort == Effort::best;
  const int64_t taps = std::ssize(*job.model.delays);
  const int64_t filters = int64_t{rows < 30'000 ? 8 : 16} * (is_thorough ? 2 : 1);
  const KeyValues common =
      length(rows, rows < 30'000 ? 0.5 : 1) | deviance_for(job, data) |
      KeyValues{{"model.activation", "relu"},    {"train.optimizer", "adamw"},
                {"train.schedule", "one_cycle"}, {"train.learning_rate", "0.003"},
                {"train.weight_decay", "0.05"},  {"train.clip_norm", "1"},
                {"train.patience", "0"},         {"train.shards", "4"}};
  const KeyValues convolved = common | convolutions(taps, filters);
  const KeyValues dense = common | layers(2, 8 * filters), linear = layers(0, 0);
  if (!has_rare_loads(data)) return {convolved, dense, linear, {}};
  const KeyValues remix = remix_for(job, data, std::stoll(length(rows, 1).at("train.epochs")));
  if (!remix.empty()) return {convolved | remix, convolved, dense | remix, linear};
  return {convolved, convolved | key("train.weight_decay", 0.3), dense, linear};
}

}  // namespace nnrun
