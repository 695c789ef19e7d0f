#include "run/report/naive_forecasts.hpp"

#include <algorithm>
#include <cmath>

#include "data/forecast/seasons.hpp"
#include "data/forecast/windows.hpp"

namespace nnrun {
namespace {

/// Steps that only feed back have a target, but no measured value.
double known_value(const Scoring& scoring, size_t row, size_t target) {
  const double measured = scoring.measured(row, target);
  if (!std::isnan(measured) || scoring.split.targets.empty()) return measured;
  return scoring.schema.targets[target].scaling.undo(scoring.split.targets.at(row, target));
}

Metrics measure_step(const Scoring& scoring, std::span<const double> constant, size_t season) {
  Scorer scorer(scoring);
  std::vector<double> repeated(constant.size());
  for (const Sequence sequence : scoring.split.sequences) {
    std::vector last(constant.begin(), constant.end());
    for (size_t row = sequence.first; row < sequence.end(); ++row) {
      for (size_t target = 0; target < last.size(); ++target) {
        const double earlier =
            row >= sequence.first + season ? known_value(scoring, row - season, target) : NAN;
        repeated[target] = std::isnan(earlier) ? last[target] : earlier;
        if (const double now = known_value(scoring, row, target); !std::isnan(now))
          last[target] = now;
      }
      scorer.add(row, repeated);
    }
  }
  return scorer.metrics();
}

}  // namespace

Metrics measure_naive(const Scoring& scoring, size_t season) {
  const ForecastRule& rule = *scoring.schema.forecast;
  Scorer scorer(scoring);
  std::vector<double> values(scoring.schema.output_width());
  for (size_t row = 0; row < scoring.split.rows; ++row) {
    for (size_t output = 0; output < values.size(); ++output) {
      const size_t target = output / rule.horizon;
      const double value = scoring.split.origins->naive_forecast(
          row, target, output % rule.horizon + 1, season, rule.history);
      values[output] = std::isnan(value) ? rule.targets[target].scaling.offset : value;
    }
    scorer.add(row, values);
  }
  return scorer.metrics();
}

size_t best_naive_season(const Scoring& scoring) {
  size_t best = 1;
  double least = main_score(measure_naive(scoring, 1).overall);
  for (const size_t season : scoring.schema.forecast->seasons) {
    const double error = main_score(measure_naive(scoring, season).overall);
    if (error < least) best = season;
    least = std::min(least, error);
  }
  return best;
}

Metrics measure_naive_step(const Scoring& scoring, std::span<const double> constant) {
  constexpr size_t most_steps = 2048, longest_season = 400;
  Metrics best = measure_step(scoring, constant, 1);
  if (scoring.split.sequences.empty()) return best;
  const Sequence longest = std::ranges::max(scoring.split.sequences, {}, &Sequence::length);
  std::vector<double> values(std::min(longest.length, most_steps));
  for (size_t step = 0; step < values.size(); ++step)
    values[step] = known_value(scoring, longest.end() - values.size() + step, 0);
  for (const size_t season : find_seasons({values}, std::min(values.size() / 2, longest_season))) {
    Metrics own = measure_step(scoring, constant, season);
    if (main_score(own.overall) < main_score(best.overall)) best = std::move(own);
  }
  return best;
}

}  // namespace nnrun
