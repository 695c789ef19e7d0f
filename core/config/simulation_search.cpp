#include "config/simulation_search.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "config/data/windows.hpp"
#include "train/outputs.hpp"

namespace nnrun {
namespace {

class RecipeList {
 public:
  RecipeList(const Job& job, const Dataset& data)
      : job_(job), outputs_(std::ssize(data.schema.targets)) {}

  /// `order` is for one output.
  void state_space(int64_t order, const char* hidden, const char* optimizer) {
    const int64_t states = std::min<int64_t>(order + (outputs_ - 1) * (order > 2 ? 2 : 1), 64);
    add(ModelKind::state_space, least_squares(optimizer),
        {{"model.states", std::to_string(states)}, {"model.hidden", hidden}});
  }

  void narx(int64_t lags, const char* hidden, const char* optimizer) {
    lags = std::min(lags, *job_.model.warmup);
    if (lags == 0) return;
    std::set<int64_t> delays;
    for (const int64_t dead_time : *job_.model.delays) {
      for (int64_t lag = 0; lag <= lags; ++lag) delays.insert(dead_time + lag);
    }
    const int64_t open_epochs = job_.train.epochs.given() ? *job_.train.epochs / 5 : 20;
    add(ModelKind::chain, least_squares(optimizer),
        {{"model.delays", fmt::format("[{}]", fmt::join(delays, ", "))},
         {"model.feedback", fmt::format("\"1:{}\"", lags)},
         {"model.hidden", hidden},
         {"train.open_epochs", std::to_string(open_epochs)}});
  }

  void recurrent(const char* cell, const char* hidden) {
    add(ModelKind::chain, adam(), {{"model.cell", cell}, {"model.hidden", hidden}});
  }

  void state_space_by_adam(const char* hidden) {
    add(ModelKind::state_space, adam(),
        {{"model.states", std::to_string(std::min<int64_t>(outputs_ + 1, 64))},
         {"model.hidden", hidden}});
  }

  /// Those that follow start from other random weights.
  void start_anew() { seed_ = (seed_.value_or(*job_.seed) + 1000) & INT64_MAX; }

  Recipes recipes;

 private:
  static KeyValues least_squares(const char* optimizer) {
    return {{"train.optimizer", optimizer}, {"train.epochs", "200"},
            {"train.patience", "25"},       {"train.mu_decrease", "0.2"},
            {"train.mu_increase", "2.5"},   {"train.min_gradient", "1e-12"}};
  }

  static KeyValues adam() {
    return {{"train.optimizer", "adam"},  {"train.learning_rate", "0.01"},
            {"train.schedule", "cosine"}, {"train.clip_norm", "1"},
            {"train.epochs", "1000"},     {"train.patience", "0"}};
  }

  void add(ModelKind kind, KeyValues training, KeyValues model) {
    if (job_.model.kind.is_set() && *job_.model.kind != kind) return;
    model.merge(training);
    model["model.kind"] = kind == ModelKind::chain ? "chain" : "state_space";
    if (seed_) model["seed"] = std::to_string(*seed_);
    recipes.push_back(std::move(model));
  }

  const Job& job_;
  int64_t outputs_;
  std::optional<uint64_t> seed_;
};

void add_usual(RecipeList& list) {
  list.state_space(3, "[8]", "lm_bayes");
  list.state_space(2, "[2]", "lm");
  list.state_space(2, "[]", "lm");
  list.narx(8, "[10]", "lm");
  list.state_space(4, "[16]", "lm");
  list.state_space(2, "[4]", "lm_bayes");
  list.state_space(2, "[1]", "lm");
  list.state_space(4, "[]", "lm");
  list.state_space(6, "[8]", "lm_bayes");
  list.recurrent("gru", "[8]");
  list.state_space(2, "[8]", "lm_bayes");
  list.narx(3, "[6]", "lm_bayes");
  list.state_space(3, "[4]", "lm");
  list.state_space(1, "[4]", "lm_bayes");
  list.state_space(4, "[8]", "lm");
  list.state_space(6, "[4]", "lm");
  list.state_space(8, "[]", "lm");
  list.state_space(3, "[16]", "lm_bayes");
  list.state_space_by_adam("[8]");
  list.state_space(3, "[8, 8]", "lm_bayes");
  list.state_space(8, "[8]", "lm_bayes");
  list.recurrent("lstm", "[16]");
}

double work_of(const search::Candidate& candidate, int64_t most_epochs = 0) {
  Spec spec = candidate.folds.front();
  int64_t& epochs = spec.hyperparameters.epochs;
  if (most_epochs > 0 && spec.method.optimizer->is_least_squares())
    epochs = std::min(epochs, most_epochs);
  return spec.work();
}

}  // namespace

Recipes simulation_recipes(const Job& job, const Dataset& data) {
  RecipeList list(job, data);
  add_usual(list);
  if (*job.search.effort == Effort::best) {
    list.state_space(6, "[24]", "lm_bayes");
    list.state_space(12, "[12]", "lm_bayes");
    list.state_space(4, "[16, 16]", "lm");
    list.narx(16, "[16]", "lm");
    list.start_anew();
    add_usual(list);
  }
  return std::move(list.recipes);
}

void thin_out_windows(Job& job, Dataset& data) {
  constexpr int64_t fewest_windows = 6;
  const int64_t rows = *job.search.effort == Effort::best ? 72'000 : 24'000;
  const auto length =
      static_cast<int64_t>(std::ranges::max(data.windows, {}, &Sequence::length).length);
  job.train.max_windows.choose(std::max(rows / length, fewest_windows));
  Diagnostics said_before;
  data.windows = cut_into_windows(data.train.sequences, job, said_before);
}

double simulation_budget(const Job& job) {
  return *job.search.effort == Effort::best ? 1.2e14 : 1.2e13;
}

// A short record needs every fold to tell candidates apart, and can afford that. A long one needs
// only one fold and the first epochs, which leaves work for the finalists' last digits.
size_t settle_simulation_budget(Job& job, std::span<const search::Candidate> candidates,
                                bool takes_all) {
  constexpr int64_t brief_epochs = 70, most_finalists = 4;
  SearchSettings& keys = job.search;
  if (*keys.effort == Effort::quick && !takes_all) return 1;
  const double budget = simulation_budget(job);
  const auto folds = std::ssize(candidates.front().folds);
  double whole = 0;
  for (const search::Candidate& candidate : candidates) whole += work_of(candidate);
  const bool affords_all = takes_all || whole * static_cast<double>(folds) <= budget;
  keys.screening_folds.choose(
      affords_all ? folds
                  : std::clamp<int64_t>(static_cast<int64_t>(budget / 2 / whole), 1, folds));
  keys.screening_epochs.choose(affords_all || whole <= budget / 2 ? 0 : brief_epochs);

  size_t count = 0;
  double screening = 0;
  for (const search::Candidate& candidate : candidates) {
    const double own =
        work_of(candidate, *keys.screening_epochs) * static_cast<double>(*keys.screening_folds);
    if (count > 0 && !affords_all && screening + own > budget / 2) break;
    screening += own;
    ++count;
  }
  keys.finalists.choose(most_finalists);
  return count;
}

double loss_of_a_blow_up(const Dataset& data) {
  const double error = far_beyond(data.train.targets) / 10;
  return error * error;
}

}  // namespace nnrun
