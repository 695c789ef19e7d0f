#include "config/window_portfolio.hpp"

#include "config/long_tails.hpp"
#include "config/recipe.hpp"
#include "data/dataset_views.hpp"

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

}  // namespace

Recipes recipes_for_a_window(const Job& job, const Dataset& data) {
  using namespace recipe;
  const auto rows = static_cast<int64_t>(data.train.rows);
  const bool is_thorough = *job.search.effort == Effort::best;
  const int64_t taps = std::ssize(*job.model.delays);
  const int64_t filters = int64_t{rows < 30'000 ? 8 : 16} * (is_thorough ? 2 : 1);
  const KeyValues common =
      length(rows, rows < 30'000 ? 0.5 : 1) |
      KeyValues{{"model.activation", "relu"},    {"train.optimizer", "adamw"},
                {"train.schedule", "one_cycle"}, {"train.learning_rate", "0.003"},
                {"train.weight_decay", "0.05"},  {"train.clip_norm", "1"},
                {"train.patience", "0"},         {"train.shards", "4"}};
  const KeyValues convolved = common | convolutions(taps, filters);
  const KeyValues dense = common | layers(2, 8 * filters), linear = layers(0, 0);
  // Loads that are mostly off. The deviance finds the rare ones, which the squared error and
  // huber would rather leave off, and the sigmoid keeps them below their rating.
  if (least_variation(data.schema, target_extremes(data)) >= 2) {
    const KeyValues bounded{{"train.loss", "poisson"},
                            {"train.validation_loss", "mse"},
                            {"model.output_activation", "sigmoid"}};
    return {convolved | bounded, convolved | bounded | key("train.weight_decay", 0.3),
            dense | bounded, linear};
  }
  return {convolved, dense, linear, {}};
}

}  // namespace nnrun
