#include "run/report/daily_predictions.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "data/clock.hpp"
#include "run/report/csv_text.hpp"
#include "run/report/daily_totals.hpp"
#include "run/report/page/scale.hpp"

namespace nnrun {

DailyPredictions::DailyPredictions(const Model& model)
    : time_columns_(model.ensembles.front().schema.time_columns) {
  if (model.ensembles.front().schema.task != Task::regression)
    throw InputError("--daily: the model predicts classes, which have no totals");
  if (model.ensembles.front().schema.forecast)
    throw InputError("--daily: the model forecasts; for days, train it with data.resample");
  if (time_columns_.empty())
    throw InputError("--daily: the model was trained without a time; data.time names it");
  for (const TargetColumn& target : model.targets()) targets_.push_back(target.name);
}

DailyPredictions::Series& DailyPredictions::series_of(std::vector<std::string> cells) {
  const auto [entry, is_new] = places_.try_emplace(cells, series_.size());
  return is_new ? series_.emplace_back(Series{std::move(cells)}) : series_[entry->second];
}

void DailyPredictions::add(const Prediction& piece) {
  const Query& query = piece.query;
  if (query.dates.size() != query.rows) {
    throw InputError("--daily: the data needs dates or Unix times in {}",
                     listed_columns(time_columns_));
  }
  std::vector<const TextColumn*> keys;
  series_columns_.clear();
  for (const TextColumn& column : query.time) {
    if (std::ranges::count(time_columns_, column.name) > 0) continue;
    keys.push_back(&column);
    series_columns_.push_back(column.name);
  }
  for (const size_t row : query.output_rows) {
    std::vector<std::string> cells;
    cells.reserve(keys.size());
    for (const TextColumn* key : keys) cells.push_back(key->cells[row]);
    Series& series = series_of(std::move(cells));
    const double date = query.dates[row];
    if (series.first_dates.size() < steps_to_judge) series.first_dates.push_back(date);
    // A row without a time goes with the one above.
    if (!std::isnan(date)) series.latest = &series.days[day_of(date)];
    if (series.latest == nullptr || !query.is_predicted[row]) continue;
    ++series.latest->rows;
    series.latest->sums.resize(targets_.size());
    for (size_t target = 0; const EnsemblePredictions& own : piece.predictions) {
      for (size_t output = 0; output < own.schema.targets.size(); ++output)
        series.latest->sums[target++] += own.prediction(row, output);
    }
  }
}

std::string DailyPredictions::csv() const {
  CsvText csv;
  for (const std::string& name : series_columns_) csv.add_text(name);
  for (std::string name : {"day", "rows", "hours"}) {
    while (std::ranges::count(targets_, name) + std::ranges::count(series_columns_, name) > 0)
      name += '_';
    csv.add_text(name);
  }
  for (const std::string& name : targets_) csv.add_text(name);
  csv.end_row();
  for (const Series& series : series_) {
    const double hours = even_step(series.first_dates) / 3600;
    for (const auto& [day, totals] : series.days) {
      if (totals.rows == 0) continue;
      for (const std::string& cell : series.cells) csv.add_text(cell);
      csv.add_text(page::day_text(static_cast<double>(day) * seconds_in_a_day));
      csv.add_text(std::to_string(totals.rows));
      csv.add_text(hours > 0 ? fmt::format("{:.4g}", hours * static_cast<double>(totals.rows))
                             : "");
      for (const double sum : totals.sums) csv.add_number(hours > 0 ? sum * hours : sum);
      csv.end_row();
    }
  }
  return csv.take();
}

}  // namespace nnrun
