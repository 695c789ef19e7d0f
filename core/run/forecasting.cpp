#include "run/forecasting.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/facts.hpp"
#include "base/float_environment.hpp"
#include "config/data/thresholds.hpp"
#include "data/column_names.hpp"
#include "data/tally.hpp"
#include "io/readers/sources.hpp"
#include "run/report/naive_forecasts.hpp"

namespace nnrun {
namespace {

ReadSeries read_series(const Schema& schema, std::span<const Source> sources,
                       const TableSettings& table, Observer& observer) {
  Diagnostics diagnostics;
  ReadSeries read = load_series(schema, sources, {}, table, diagnostics);
  Remarks(observer).pass_on(diagnostics);
  return read;
}

void predict_at(std::span<const ForecastOrigin> origins, const SeriesSet& set, const Model& model,
                const PredictOptions& options, const Device& device, Observer& observer,
                const std::function<void(Prediction)>& visit) {
  const auto load = [&](const Schema& schema, const QueryOptions& how) {
    const auto take = [&set, origins, schema, precision = how.precision](Sequence rows) {
      const std::span own = origins.subspan(rows.first, rows.length);
      return Query{.rows = rows.length,
                   .inputs = windows_at(schema, set, own, precision),
                   .is_predicted = std::vector(rows.length, true),
                   .lacks_history = lacking_histories(*schema.forecast, set, own)};
    };
    return QueryRows{origins.size(), take, true};
  };
  predict(model, load, options, device, observer, visit);
}

/// Of each series that has a measured target.
std::vector<ForecastOrigin> last_origins(const ForecastRule& rule, const ReadSeries& read,
                                         Observer& observer) {
  const SeriesSet& set = *read.set;
  std::vector<ForecastOrigin> origins;
  Tally empty, brief;
  for (const Sequence series : set.series) {
    size_t end = series.end();
    while (end > series.first && !set.is_measured(end - 1)) --end;
    const auto place = [&] { return read.places(set.rows[std::max(end, series.first + 1) - 1]); };
    if (end == series.first) {
      empty.add(place);
      continue;
    }
    if (end - series.first < rule.least_history()) brief.add(place);
    for (size_t step = end; step < end + rule.horizon; ++step) {
      const InputColumn* input = lacking_input(rule, set, step, series.end());
      if (input == nullptr) continue;
      throw InputError(
          "{}: the forecast needs {} for the {} after this row, and step {} lacks it. Add those "
          "rows, with empty targets",
          place(), in_quotes(input->name), counted(rule.horizon, "step"), step + 1 - end);
    }
    origins.push_back({static_cast<uint32_t>(end - 1), static_cast<uint32_t>(series.first),
                       static_cast<uint32_t>(end), static_cast<uint32_t>(series.end())});
  }
  if (origins.empty()) throw InputError("no row has a measured target to forecast from");
  if (empty) observer.warn(empty.describe("sequence", "without a measured target left out"));
  if (brief) {
    observer.warn(brief.describe(
        "sequence", fmt::format("with fewer than {} of history, so forecast from little",
                                counted(rule.least_history(), "step"))));
  }
  return origins;
}

/// None if the origin has no time.
std::vector<double> times_ahead(const SeriesSet& set, const ForecastOrigin& origin, size_t steps) {
  constexpr size_t most = 24;
  if (set.times.empty() || std::isnan(set.times[origin.step])) return {};
  std::vector<double> latest;
  for (size_t step = origin.step - std::min<size_t>(origin.step - origin.first, most);
       step <= origin.step; ++step) {
    if (set.rows[step] != SeriesSet::no_row && !std::isnan(set.times[step]))
      latest.push_back(set.times[step]);
  }
  return set.grid.continuation(latest, steps);
}

/// A row that the data has keeps its cells. Others get the origin's, at a later time.
std::vector<TextColumn> labels_ahead(const Schema& schema, const ReadSeries& read,
                                     std::span<const ForecastOrigin> origins) {
  const SeriesSet& set = *read.set;
  const size_t times = set.times.empty() ? 0 : schema.time_columns.size();
  const YearPart part = part_after_year(times > 1 ? schema.time_columns[1] : "");
  std::vector<TextColumn> columns;
  columns.reserve(read.labels.size());
  for (const TextColumn& column : read.labels) columns.push_back({column.name});
  for (const ForecastOrigin& origin : origins) {
    std::vector<std::string> known;
    known.reserve(columns.size());
    for (const TextColumn& it : read.labels) known.push_back(it.cells[set.rows[origin.step]]);
    const std::vector<double> later = times_ahead(set, origin, schema.horizon());
    for (size_t ahead = 1; ahead <= schema.horizon(); ++ahead) {
      const size_t step = origin.step + ahead;
      const uint32_t row = step < origin.end ? set.rows[step] : SeriesSet::no_row;
      std::vector<std::string> cells = known;
      if (row != SeriesSet::no_row) {
        for (size_t index = 0; index < cells.size(); ++index)
          cells[index] = read.labels[index].cells[row];
      } else if (!later.empty()) {
        std::ranges::move(
            time_cells(later[ahead - 1], std::span(known).first(times), read.notation, part),
            cells.begin());
      }
      for (size_t index = 0; index < cells.size(); ++index)
        columns[index].cells.push_back(std::move(cells[index]));
    }
  }
  return columns;
}

/// From rows x targets x steps to rows x steps x targets.
void append_by_step(std::span<const double> values, const Schema& schema,
                    std::vector<double>& all) {
  const size_t horizon = schema.horizon(), width = schema.output_width();
  for (; !values.empty(); values = values.subspan(width)) {
    for (size_t step = 0; step < horizon; ++step) {
      for (size_t output = step; output < width; output += horizon) all.push_back(values[output]);
    }
  }
}

}  // namespace

Prediction forecast(const Model& model, std::span<const Source> sources, const TableSettings& table,
                    const PredictOptions& options, const Device& device, Observer& observer) {
  const DefaultFloatEnvironment environment;
  const Schema& schema = model.ensembles.front().schema;
  if (!schema.forecast) {
    throw InputError(
        "the model is no forecast; train one with data.task = \"forecast\", or use predict");
  }
  const ReadSeries read = read_series(schema, sources, table, observer);
  const std::vector<ForecastOrigin> origins = last_origins(*schema.forecast, read, observer);
  const size_t horizon = schema.horizon(), rows = origins.size() * horizon;
  Prediction all{.query = {.rows = rows,
                           .is_predicted = std::vector(rows, true),
                           .time = labels_ahead(schema, read, origins)}};
  for (size_t row = 0; row < rows; ++row) all.query.output_rows.push_back(row);
  EnsemblePredictions& own = all.predictions.emplace_back(
      EnsemblePredictions{.schema = schema.of_files(), .horizon = horizon});
  const auto add = [&](Prediction piece) {
    EnsemblePredictions& more = piece.predictions.front();
    append_by_step(more.outputs, schema, own.outputs);
    append_by_step(more.spreads, schema, own.spreads);
    own.has_spreads = more.has_spreads;
    own.intervals = std::move(more.intervals);
    for (const bool is_outside : piece.is_outside_range)
      all.is_outside_range.insert(all.is_outside_range.end(), horizon, is_outside);
    all.costs = std::move(piece.costs);
  };
  predict_at(origins, *read.set, model,
             {.downcasts = options.downcasts, .interval = options.interval}, device, observer, add);
  return all;
}

Assessment evaluate_forecasts(const Model& model, std::span<const Source> sources,
                              const DataSettings& settings, bool downcasts, const Device& device,
                              Observer& observer) {
  const Schema& schema = model.ensembles.front().schema;
  check_thresholds(settings, schema.of_files());
  const ReadSeries read = read_series(schema, sources, settings.table, observer);
  ForecastOrigins origins{read.set};
  const auto skipped = static_cast<size_t>(*settings.score_from) - 1;
  for (const Sequence series : read.set->series) {
    if (series.length > skipped)
      origins.add(*schema.forecast, series, {series.first + skipped, series.length - skipped});
  }
  if (origins.list.empty())
    throw InputError("there is nothing to score: no target follows a measured one");
  origins.thin_to(schema, most_scored_cells);
  const Split split = split_at(schema, std::move(origins), Precision::f64);
  const Scoring scoring{"evaluated", schema,
                        split,       std::vector(split.rows, true),
                        {},          thresholds_of(schema.of_files(), *settings.on_above)};
  std::vector<double> predictions;
  const auto add = [&](const Prediction& piece) {
    std::ranges::copy(predictions_of(schema, piece.predictions.front().outputs),
                      std::back_inserter(predictions));
    for (const std::string& cost : piece.costs) observer.note(cost + "\n");
  };
  predict_at(split.origins->list, *read.set, model, {.downcasts = downcasts}, device, observer,
             add);
  Scorer scorer(scoring);
  scorer.add(0, predictions);
  Assessment assessment{.metrics = scorer.metrics()};
  Baseline& baseline = assessment.baseline;
  baseline.season = best_naive_season(scoring);
  baseline.metrics = {measure_naive(scoring, baseline.season)};
  assessment.findings.add_plots(scoring, predictions, assessment.metrics, baseline.metrics.front());
  assessment.warnings = dead_output_warnings(assessment.metrics, nullptr);
  for (const std::string& warning : assessment.warnings) observer.warn(warning);
  return assessment;
}

}  // namespace nnrun
