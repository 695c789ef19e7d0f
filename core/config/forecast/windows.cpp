#include "config/forecast/windows.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "config/forecast/reach.hpp"
#include "config/forecast/sizes.hpp"
#include "data/column_names.hpp"
#include "data/forecast/dropouts.hpp"
#include "data/forecast/windows.hpp"
#include "data/sampling.hpp"

namespace nnrun {
namespace {

/// Neighbouring steps of one series and one split.
struct SeriesPiece {
  Sequence series, steps;
  Part part;
};

/// A step without a target goes with the one before it.
std::vector<SeriesPiece> pieces_of(const SplitSeries& all) {
  std::vector<SeriesPiece> pieces;
  for (const Sequence series : all.set->series) {
    Part latest = Part::none;
    for (size_t step = series.first; step < series.end(); ++step) {
      const uint32_t row = all.set->rows[step];
      const Part part = row == SeriesSet::no_row ? Part::none : all.parts[row];
      if (part != Part::none && std::exchange(latest, part) != part)
        pieces.push_back({series, {step, 0}, part});
      if (latest != Part::none) ++pieces.back().steps.length;
    }
  }
  return pieces;
}

/// So that no series loses its usual lows.
double least_dropout_share(const SeriesSet& set, std::span<const Sequence> training) {
  double least = dropout_share_of({});
  for (const Sequence steps : training) {
    for (size_t target = 0; target < set.width; ++target)
      least = std::min(least, dropout_share_of(set.values(steps, target)));
  }
  return least;
}

/// Where most rows are absent, they may as well be zeros, or the step may be a longer one. A pause
/// that no window reaches across says nothing of that.
void ask_about_absent_rows(const SeriesSet& set, size_t history, const DataSettings& data) {
  size_t rows = 0, absent = 0, run = 0;
  for (const uint32_t row : set.rows) {
    if (row == SeriesSet::no_row) {
      ++run;
      continue;
    }
    ++rows;
    if (const size_t length = std::exchange(run, 0); length < history) absent += length;
  }
  if (absent <= rows || (data.missing.is_set() && *data.missing == MissingRule::flag)) return;
  data.train.refuse(fmt::format(
      "{} of the {} steps in time have no row. If their values are unknown, set data.missing = "
      "\"flag\"; if they are 0, add those rows; for a longer step, set data.resample",
      absent, absent + rows));
}

void require_origins(const Dataset& dataset, const Job& job, std::span<const size_t> rows) {
  const DataSettings& data = job.data;
  if (dataset.train.rows == 0)
    data.train.refuse("no series has two measured targets within data.horizon of each other");
  const auto check = [&](const Split& split, size_t wanted, const Setting<Holdout>& key) {
    if (split.rows == 0 && wanted > 0 && key.given())
      key.refuse("none of its targets follows a measured one within data.horizon");
  };
  check(dataset.validation, rows[1], data.validation);
  check(dataset.test, rows[2], data.test);
}

}  // namespace

std::shared_ptr<SeriesSet> series_of(const Table& table, const Timeline& timeline, const Job& job,
                                     Diagnostics& diagnostics) {
  std::optional<TimeGrid> grid = TimeGrid{};
  if (!table.steps.times.empty()) {
    grid = grid_of(timeline.step_lengths({0, table.train_end}),
                   timeline.times().first(table.train_end), table.steps.has_dates);
    if (!grid) {
      job.data.time.refuse(
          "a forecast needs evenly spaced times; set data.resample, or data.time = [] for rows "
          "that follow each other as they stand");
    }
    if (grid->kind == TimeGrid::Kind::rows) job.data.train.refuse("no series has two times");
    if (const NamedColumns& time = table.roles.time;
        time.size() > 1 && part_after_year(time[1].name) == YearPart::week)
      grid = with_weeks_of_year(*grid, timeline.times().first(table.train_end));
    require_step(grid->usual_length(), timeline, table.places.files(), table.places,
                 "most training rows");
  } else if (!job.data.time.given()) {
    diagnostics.notes.emplace_back(
        "no column is the time, so the rows are taken as oldest first; data.time says otherwise");
  }
  if (timeline.was_reversed())
    diagnostics.repair("the newest rows come first, so they are taken from the last to the first");
  return std::make_shared<SeriesSet>(lay_out_series(table, timeline, *grid, diagnostics));
}

void cut_forecast_windows(const SplitSeries& series, Job& job, Dataset& dataset) {
  constexpr size_t most_training_cells = 1 << 24;
  const std::vector<SeriesPiece> pieces = pieces_of(series);
  std::vector<Sequence> training;
  for (const SeriesPiece& piece : pieces) {
    if (piece.part == Part::train) training.push_back(piece.steps);
  }
  Schema files = dataset.schema;
  const std::vector<Limits>& limits = series.fitted.target_limits;
  ForecastRule rule = choose_reach(*series.set, training, limits, job.data);
  ask_about_absent_rows(*series.set, rule.history, job.data);
  rule.dropout_share = least_dropout_share(*series.set, training);
  rule.target_ranges = series.fitted.target_extremes;
  for (const InputColumn& input : files.inputs) {
    rule.is_known_ahead.push_back(
        std::ranges::count(series.known_ahead, input.name, &NamedColumn::name) > 0);
  }
  if (!rule.is_small_enough(files)) {
    job.data.targets.refuse(
        "the windows would need over 2^25 weights. Shorten data.history or data.horizon, or put "
        "many series in one column, and name them in data.sequence");
  }
  const SeriesSizes sizes(*series.set, training, files.targets, limits);
  if (sizes.differ() ||
      (job.model.window_norm.given() && *job.model.window_norm == WindowNorm::Kind::log))
    sizes.scale_about_zero(files.targets);
  dataset.schema = windowed(std::move(files), std::move(rule));
  dataset.has_unlike_series = sizes.differ();

  const std::array rows{dataset.train.rows, dataset.validation.rows, dataset.test.rows};
  for (size_t index = 0; Split * split : {&dataset.train, &dataset.validation, &dataset.test}) {
    const auto part = static_cast<Part>(index++);
    ForecastOrigins origins{series.set};
    for (const SeriesPiece& piece : pieces) {
      if (piece.part == part) origins.add(*dataset.schema.forecast, piece.series, piece.steps);
    }
    const bool trains = part == Part::train;
    origins.thin_to(dataset.schema, trains ? most_training_cells : most_scored_cells);
    // The first rows are no origin's targets, but they are trained on.
    if (trains) origins.scored_rows = split->own_rows;
    *split = split_at(dataset.schema, std::move(origins), *job.precision,
                      trains ? limits : std::vector<Limits>());
    sizes.weigh(*split);
  }
  require_origins(dataset, job, rows);
}

void deal_origins(Dataset& data, size_t folds) {
  constexpr size_t fewest_rows = 8;
  if (data.train.rows < fewest_rows) return;
  const auto has_an_empty_fold = [&] {
    for (size_t fold = 0; fold < data.folds; ++fold) {
      if (std::ranges::count(data.fold_of_row, fold) == 0) return true;
    }
    return false;
  };
  for (data.folds = std::min(folds, data.train.rows / 2); data.folds > 0; --data.folds) {
    data.fold_of_row = data.train.origins->folds(data.folds);
    if (!has_an_empty_fold()) return;
  }
  data.fold_of_row.clear();
}

}  // namespace nnrun
