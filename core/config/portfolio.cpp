#include "config/portfolio.hpp"

#include <algorithm>
#include <cmath>

#include "base/named.hpp"
#include "config/forecast/network.hpp"
#include "config/long_tails.hpp"
#include "config/recipe.hpp"
#include "config/search_keys.hpp"
#include "config/window_portfolio.hpp"
#include "data/dataset_views.hpp"
#include "optim/optimizers.hpp"

namespace nnrun {
namespace {

using namespace recipe;

/// Recipes for a table. They follow from its size, its columns' kinds and its targets' spread.
class TablePortfolio {
 public:
  TablePortfolio(const Job& job, const Dataset& data)
      : optimizer_(find_named(all_optimizers(), *job.train.optimizer)),
        is_thorough_(*job.search.effort == Effort::best),
        has_classes_(data.schema.task == Task::classification),
        has_small_folds_(has_small_folds(data)),
        rows_(static_cast<int64_t>(data.train.rows) - std::ranges::count(data.fold_of_row, 0)),
        inputs_(static_cast<int64_t>(data.schema.input_width())),
        outputs_(static_cast<int64_t>(data.schema.output_width())),
        numbers_(std::ranges::count(data.schema.inputs, false, &InputColumn::is_text)),
        variation_(least_variation(data.schema, target_extremes(data))),
        loss_for_tails_(loss_for_long_tails(data.schema, target_extremes(data))) {}

  Recipes recipes(int64_t most_parameters) const {
    if (optimizer_ != nullptr && (optimizer_->rule == nullptr || !optimizer_->rule->has_betas))
      return plain({},
                   std::min<int64_t>(most_parameters, has_small_folds_ && !optimizer_->is_bayesian
                                                          ? rows_ * outputs_ / 4
                                                      : optimizer_->is_least_squares() ? 400
                                                                                       : 2000));
    Recipes all = most_parameters < INT64_MAX ? within(most_parameters) : Recipes();
    const auto add = [&](const Recipes& more) { all.insert(all.end(), more.begin(), more.end()); };
    add(has_classes_ ? for_classes() : for_numbers());
    const KeyValues bare = layers(0, 0) | length(0.5) | dropout(0);
    if (has_small_folds_) {
      const KeyValues smooth = periodic(0.15) | key("model.activation", "mish");
      for (const double share : {0.25, 0.07})
        add({smooth | length(share), piecewise() | length(share)});
      add({piecewise() | layers(0, 0) | length(0.07) | dropout(0)});
    }
    // An additive model and a linear one cost little, and win where the rows are few or noisy.
    add({piecewise() | bare, scaled() | bare | key("model.embedding", "none")});
    // An iteration costs the target values times the square of the weights.
    if (const int64_t values = rows_ * outputs_;
        !has_classes_ && loss_for_tails_ == nullptr && values <= 20'000) {
      const double work = is_thorough_ ? 2e8 : 4e7;
      const int64_t weights =
          std::llround(std::sqrt(work / static_cast<double>(std::max<int64_t>(values, 800))));
      add(plain(key("train.optimizer", "lm_bayes"), std::min(weights, most_parameters)));
    }
    if (rows_ < few_rows && !is_thorough_) add({has_classes_ ? stepped() : periodic(2)});
    return all;
  }

 private:
  static constexpr int64_t few_rows = 2500;

  KeyValues length(double share) const { return recipe::length(rows_, share); }

  /// After RealMLP (Holzmüller et al., 2024).
  KeyValues scaled() const {
    KeyValues recipe{{"model.activation", has_classes_ ? "selu" : "mish"},
                     {"model.initial_weights", "lecun"},
                     {"model.embedding", "scaled"},
                     {"model.dropout", "0.15"},
                     {"train.optimizer", "adamw"},
                     {"train.learning_rate", has_classes_ ? "0.004" : "0.007"},
                     {"train.beta2", "0.95"},
                     {"train.schedule", "cycles"},
                     {"train.fade", "true"},
                     {"train.patience", "0"},
                     {"train.shards", rows_ < few_rows ? "1" : "4"}};
    if (optimizer_ == nullptr || optimizer_->name == "adamw") recipe["train.weight_decay"] = "0.2";
    if (has_classes_)
      recipe = recipe | key("train.validation_loss", "brier") | key("model.drop_embedding", true);
    if (loss_for_tails_ != nullptr) recipe["train.loss"] = loss_for_tails_;
    const int64_t width = int64_t{rows_ < few_rows ? 64 : 128} * (is_thorough_ ? 2 : 1);
    return recipe | layers(3, width) | length(is_thorough_ ? 1.5 : 1);
  }

  /// The more numbers there are, the less each can have.
  KeyValues embedded(const char* basis, int64_t size, int64_t terms) const {
    const int64_t share = numbers_ > 256 ? 3 : numbers_ > 64 ? 2 : 1;
    return scaled() | key("model.embedding", basis) | key("model.embedding_size", size / share) |
           key("model.embedding_terms", terms / share);
  }
  KeyValues periodic(double frequency) const {
    return embedded("periodic", 3, 8) | key("model.frequency", frequency);
  }
  KeyValues piecewise() const {
    // Where rows are many, single values of a column may matter, as they can to a tree.
    const bool is_large = rows_ >= few_rows;
    const KeyValues recipe =
        is_large && numbers_ <= 8
            ? embedded("piecewise", 2, 64)
            : embedded("piecewise", 3, is_large && (numbers_ <= 16 || is_thorough_) ? 16 : 8);
    return recipe | key("model.drop_embedding", false);
  }
  /// Fine steps, each of which is dropped at times, as thresholds between classes want.
  KeyValues stepped() const { return embedded("piecewise", 3, 24) | length(0.5); }

  // Unlike candidates make the best blend.
  Recipes for_numbers() const {
    KeyValues first = periodic(0.5) | dropout(0.03);
    if (variation_ >= 0.75) first["train.loss"] = "poisson";
    Recipes all{first, piecewise() | dropout(0.08), scaled() | dropout(0.03)};
    if (is_thorough_)
      all.insert(all.end(), {periodic(2) | dropout(0.08),
                             piecewise() | dropout(0.01) | key("train.weight_decay", 0.05)});
    return all;
  }
  Recipes for_classes() const {
    const KeyValues mish = key("model.activation", "mish");
    Recipes all{periodic(0.15) | mish | dropout(0.1), piecewise(), scaled() | dropout(0.05)};
    if (is_thorough_)
      all.insert(all.end(), {periodic(0.5) | mish, piecewise() | dropout(0.25), stepped(),
                             piecewise() | dropout(0.35) | length(0.5)});
    return all;
  }

  /// The widest layers that have at most so many parameters, after so many `inputs`.
  KeyValues widest(int64_t depth, int64_t inputs, int64_t most, int64_t width) const {
    while (width > 1 &&
           (inputs + 1 + (depth - 1) * (width + 1) + outputs_) * width + outputs_ > most)
      --width;
    return layers(depth, width);
  }

  /// Small tanh networks, which is what optimizers other than Adam suit.
  Recipes plain(const KeyValues& keys, int64_t most) const {
    return {keys | widest(2, inputs_, most, 32), keys | widest(1, inputs_, most, 32),
            keys | layers(0, 0)};
  }

  /// Networks that spend what a limit allows. Small ones need more steps, and no dropout.
  Recipes within(int64_t most) const {
    const KeyValues longer = length(2) | dropout(0) | key("train.learning_rate", 0.01);
    const int64_t left = most - 2 * numbers_ - inputs_, terms = 6;
    return {scaled() | longer | widest(2, inputs_, left, 128),
            scaled() | longer | widest(3, inputs_, left, 128),
            embedded("periodic", 3, terms) | key("model.embedding_size", 1) | longer |
                widest(2, inputs_ + numbers_, left - numbers_ * (3 * terms + 1), 128),
            scaled() | key("model.embedding", "none") | longer | widest(1, inputs_, most, 128)};
  }

  const Optimizer* optimizer_;  ///< Null unless it is given
  bool is_thorough_, has_classes_, has_small_folds_;
  int64_t rows_;  ///< That a fold trains on
  int64_t inputs_, outputs_, numbers_;
  double variation_;
  const char* loss_for_tails_;
};

}  // namespace

Recipes recipes_for(const Job& job, const Dataset& data, int64_t most_parameters) {
  // A linear model is to stay linear.
  if (job.model.hidden.given() && job.model.hidden->empty() && job.model.conv->empty()) return {{}};
  if (job.is_forecast()) return forecast_recipes(job, data);
  if (!job.is_sequential() && !job.is_custom() && job.model.conv->empty())
    return TablePortfolio(job, data).recipes(most_parameters);
  if (has_window(job) && !names_network(job)) return recipes_for_a_window(job, data);
  const KeyValues adam{
      {"train.optimizer", "adam"}, {"train.schedule", "one_cycle"}, {"train.patience", "0"}};
  return {{}, adam | key("train.learning_rate", 0.003), adam | key("train.learning_rate", 0.01)};
}

bool has_small_folds(const Dataset& data) {
  return !data.fold_of_row.empty() && data.train.sequences.empty() &&
         std::ranges::count(data.fold_of_row, 0) < rows_to_compare_on;
}

bool may_use_f64(const Dataset& outline) {
  return outline.schema.task == Task::regression &&
         outline.train.rows * outline.schema.targets.size() <= 100'000;
}

}  // namespace nnrun
