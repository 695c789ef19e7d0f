#include "run/report/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "data/cells.hpp"

namespace nnrun {
namespace {

Scores scores_of(const ErrorSums& sums, double r2) {
  return {{"rmse", std::sqrt(sums.squares / sums.count)},
          {"mae", sums.sizes / sums.count},
          {"r2", r2},
          {"bias", sums.errors / sums.count},
          {"total_error", sums.errors / std::abs(sums.measured)}};
}

Scores scores_of(const Hits& hits) {
  return {{"precision", hits.precision()}, {"recall", hits.recall()}, {"f1", hits.f1()}};
}

void set_score(Scores& scores, std::string_view name, double value) {
  const auto own = std::ranges::find(scores, name, &Scores::value_type::first);
  own == scores.end() ? void(scores.emplace_back(name, value)) : void(own->second = value);
}

/// These are the mean over the targets that have them.
constexpr std::string_view averaged_scores[] = {"r2", "f1", "auc"};

void average_over_targets(Metrics& metrics) {
  for (const std::string_view name : averaged_scores) {
    double sum = 0, count = 0;
    bool is_given = false;
    for (const auto& [target, scores] : metrics.per_target) {
      is_given = is_given || std::ranges::count(scores, name, &Scores::value_type::first) > 0;
      if (std::isnan(score_named(scores, name))) continue;
      sum += score_named(scores, name);
      ++count;
    }
    if (is_given) set_score(metrics.overall, name, sum / count);
  }
}

}  // namespace

double score_named(const Scores& scores, std::string_view name) {
  const auto own = std::ranges::find(scores, name, &Scores::value_type::first);
  return own == scores.end() ? NAN : own->second;
}

double Scoring::measured(size_t row, size_t target) const {
  if (schema.task == Task::regression) return split.measured[row * schema.targets.size() + target];
  return split.classes[row] < 0 ? std::nan("") : split.classes[row];
}

bool Scoring::counts(size_t row) const {
  for (size_t target = 0; is_scored[row] && target < schema.targets.size(); ++target) {
    if (!std::isnan(measured(row, target))) return true;
  }
  return false;
}

bool Scoring::has_anything() const {
  return std::ranges::any_of(std::views::iota(size_t{0}, split.rows),
                             [&](size_t row) { return counts(row); });
}

std::vector<double> predictions_of(const Schema& schema, std::span<const double> outputs) {
  const size_t width = schema.output_width();
  std::vector<double> predictions;
  predictions.reserve(outputs.size() / width * schema.targets.size());
  for (; !outputs.empty(); outputs = outputs.subspan(width)) {
    if (schema.task == Task::classification) {
      const auto likeliest = static_cast<double>(likeliest_class(outputs.first(width)));
      predictions.push_back(std::isnan(outputs[0]) ? outputs[0] : likeliest);
      continue;
    }
    for (size_t target = 0; target < width; ++target) {
      predictions.push_back(schema.targets[target].prediction(outputs[target]));
    }
  }
  return predictions;
}

Scorer::Scorer(const Scoring& scoring) : scoring_(scoring) {
  const Schema& schema = scoring.schema;
  if (schema.task == Task::classification)
    classes_.emplace(schema.labels.size(), scoring.split.own_rows);
  for (size_t target = 0; target < schema.file_targets().size() && !classes_; ++target)
    numbers_.emplace_back(scoring.on_above.empty() ? NAN : scoring.on_above[target]);
  if (schema.forecast) steps_.resize(schema.targets.size());
}

void Scorer::add(size_t first_row, std::span<const double> predictions,
                 std::span<const double> probabilities) {
  const size_t width = scoring_.schema.targets.size();
  const size_t horizon = steps_.empty() ? 1 : scoring_.schema.horizon();
  const size_t labels = probabilities.empty() ? 0 : scoring_.schema.labels.size();
  for (size_t row = first_row; !predictions.empty();
       ++row, predictions = predictions.subspan(width)) {
    for (size_t target = 0; target < width && scoring_.is_scored[row]; ++target) {
      const double measured = scoring_.measured(row, target);
      if (std::isnan(measured)) continue;
      overall_.add(predictions[target], measured);
      if (!steps_.empty()) steps_[target].add(predictions[target], measured);
      classes_
          ? classes_->add(static_cast<size_t>(measured), predictions[target],
                          probabilities.subspan((row - first_row) * labels, labels))
          : numbers_[steps_.empty() ? target : target / horizon].add(predictions[target], measured);
    }
  }
}

Metrics Scorer::metrics() const {
  Metrics metrics{.split = scoring_.name, .rows = scoring_.split.own_rows, .cells = overall_.count};
  classes_ ? add_classes(metrics) : add_numbers(metrics);
  return metrics;
}

void Scorer::add_numbers(Metrics& metrics) const {
  for (size_t target = 0; const NumberScorer& own : numbers_) {
    const std::string& name = scoring_.schema.file_targets()[target++].name;
    Scores scores = scores_of(own.sums(), own.r2());
    for (const auto& [score, value] : own.has_on_and_off() ? scores_of(own.on()) : Scores())
      scores.emplace_back(score, own.on().is_empty() ? NAN : value);
    metrics.per_target.emplace_back(name, std::move(scores));
    metrics.has_totals = metrics.has_totals && own.is_never_negative();
    if (std::string text = own.deadness(); !text.empty())
      metrics.dead.emplace_back(name, std::move(text));
  }
  for (size_t output = 0; const ErrorSums& step : steps_) {
    if (output++ % scoring_.schema.horizon() == 0)
      metrics.by_horizon.emplace_back().first =
          metrics.per_target[(output - 1) / scoring_.schema.horizon()].first;
    metrics.by_horizon.back().second.push_back(
        {{"rmse", std::sqrt(step.squares / step.count)}, {"mae", step.sizes / step.count}});
  }
  metrics.overall = scores_of(overall_, NAN);
  metrics.measured_total = overall_.measured;
  average_over_targets(metrics);
}

void Scorer::add_classes(Metrics& metrics) const {
  const std::string& name = scoring_.schema.targets.front().name;
  double right = 0;
  for (size_t label = 0; label < classes_->hits().size(); ++label) {
    const Hits& hits = classes_->hits()[label];
    right += hits.both;
    if (!hits.is_empty())
      metrics.per_class[name].emplace_back(scoring_.label_of(label), scores_of(hits));
  }
  metrics.overall = {{"accuracy", right / overall_.count},
                     {"f1", classes_->f1()},
                     {"auc", classes_->auc()},
                     {"log_loss", classes_->mean_log_loss()}};
  metrics.per_target = {{name, metrics.overall}};
}

std::vector<std::string> dead_output_warnings(const Metrics& metrics, const Metrics* training) {
  constexpr size_t most_named = 8;
  std::vector<std::string> texts;
  std::set<std::string> named;
  for (const Metrics* own : {training, &metrics}) {
    for (size_t index = 0; own != nullptr && index < own->dead.size(); ++index) {
      const auto& [target, deadness] = own->dead[index];
      if (!named.insert(target).second || named.size() > most_named) continue;
      texts.push_back(
          fmt::format("dead output: the prediction of {} {} in the {} rows, unlike the target",
                      in_quotes(target), deadness, own->split));
    }
  }
  if (named.size() > most_named)
    texts.push_back(fmt::format("dead output: so are {} more", named.size() - most_named));
  return texts;
}

void add_one_step(Metrics& metrics, const Metrics& open) {
  const auto add = [](Scores& to, const Scores& from) {
    to.emplace_back("one_step_rmse", main_score(from));
  };
  add(metrics.overall, open.overall);
  for (size_t target = 0; target < open.per_target.size(); ++target) {
    add(metrics.per_target[target].second, open.per_target[target].second);
  }
}

void pool(Metrics& metrics, const Metrics& more) {
  metrics.rows = std::max(metrics.rows, more.rows);
  metrics.per_target.insert(metrics.per_target.end(), more.per_target.begin(),
                            more.per_target.end());
  metrics.per_class.insert(more.per_class.begin(), more.per_class.end());
  metrics.dead.insert(metrics.dead.end(), more.dead.begin(), more.dead.end());
  average_over_targets(metrics);
  if (more.cells == 0) return;
  const double before = std::exchange(metrics.cells, metrics.cells + more.cells);
  const auto mean = [&](double ours, double theirs) {
    return before == 0 ? theirs : (before * ours + more.cells * theirs) / metrics.cells;
  };
  metrics.measured_total += more.measured_total;
  metrics.has_totals = metrics.has_totals && more.has_totals;
  for (auto& [name, ours] : metrics.overall) {
    const double theirs = score_named(more.overall, name);
    if (name.ends_with("rmse")) {
      ours = std::sqrt(mean(ours * ours, theirs * theirs));
    } else if (name == "total_error") {
      ours =
          score_named(metrics.overall, "bias") * metrics.cells / std::abs(metrics.measured_total);
    } else if (std::ranges::count(averaged_scores, name) == 0) {
      ours = mean(ours, theirs);
    }
  }
}

}  // namespace nnrun
