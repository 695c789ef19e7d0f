#include "data/forecast/series_reader.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "data/clock.hpp"
#include "data/columns.hpp"
#include "data/missing_codes.hpp"
#include "data/query_columns.hpp"
#include "data/sampling.hpp"
#include "data/views/query_views.hpp"

namespace nnrun {

SeriesReader::SeriesReader(const Schema& windows, std::vector<std::string> keep,
                           DateOrder date_order, Diagnostics& diagnostics)
    : files_(windows.of_files()),
      rule_(windows.forecast),
      options_{.keep = std::move(keep)},
      date_order_(date_order),
      diagnostics_(diagnostics) {}

void SeriesReader::add(RowReader& given, const Renames& renames) {
  const ModelView view(given, files_, renames, options_.keep, date_order_, false, diagnostics_);
  RowReader& reader = view.rows();
  const QueryColumns columns =
      locate_query_columns(files_, reader, renames, options_, diagnostics_);
  const ColumnFinder finder(reader, renames);
  if (!columns.absent_targets.empty()) {
    throw InputError("{}. A forecast starts from the measured targets",
                     finder.explain_absence(columns.absent_targets.front()));
  }
  const bool has_time = columns.has_time(files_);
  if (!has_time && !rule_->calendar.empty()) {
    throw InputError("{} lacks the time, {}, which the forecast goes by", reader.origin().file,
                     listed_columns(files_.time_columns));
  }
  const NamedColumns printed = columns.printed();
  if (!table_) {
    table_.emplace(Roles{.inputs = columns.inputs, .targets = columns.targets});
    for (const NamedColumn& column : printed) read_.labels.push_back({column.name});
  } else if (printed.size() != read_.labels.size()) {
    throw InputError("{} and {} differ in which time and sequence columns they have",
                     table_->places.origin_of(0).file, reader.origin().file);
  }
  table_->inputs.locate(columns.inputs);
  table_->targets.locate(columns.targets);
  table_->places.start_file(reader.origin());
  StepReader steps(reader, std::vector(has_time ? 1 : 0, columns.time), columns.sequence, names_,
                   table_->steps, table_->times);
  while (reader.next()) {
    for (RawColumns* own : {&table_->inputs, &table_->targets}) {
      own->read(reader);
      own->keep_row(reader);
    }
    steps.add_row();
    table_->places.add(reader);
    for (std::size_t index = 0; const NamedColumn& column : printed)
      read_.labels[index++].cells.emplace_back(reader.text(column.position));
  }
  reader.finish();
}

void SeriesReader::settle_times() {
  Steps& steps = table_->steps;
  const RowPlaces& places = table_->places;
  const std::string& name = files_.time_columns.front();
  const bool is_number = table_->times.front().is_number;
  steps.times = read_times(std::move(table_->times.front()), name,
                           {date_order_, true, rule_->grid.usual_length()}, places, diagnostics_);
  if (!is_number) pass_midnight(steps.times, steps);
  blank_repeated_times(steps.times, is_number, steps, places, diagnostics_, true);
  if (!is_number) blank_repeated_hours(steps.times, steps, places, diagnostics_);
  if (!rule_->grid.has_dates()) return;
  read_.notation = convert_dates(steps.times, is_number);
  if (!read_.notation && table_->rows() > 0) {
    throw InputError("{}: column {} holds no dates, as it did in training",
                     places.origin_of(0).file, in_quotes(name));
  }
}

void SeriesReader::blank_missing_codes() {
  const auto blank = [&](RawColumns& raw, const auto& columns, const auto& range_of) {
    ColumnCodes known;
    std::vector<Limits> ranges;
    for (const auto& column : columns) {
      known.push_back(column.missing_codes);
      ranges.push_back(range_of(ranges.size()));
    }
    blank_codes(raw, known);
    if (!files_.finds_codes) return;
    const ColumnCodes found = find_new_codes(raw, summarize(raw, {}, false), ranges);
    report_codes(raw, found, diagnostics_);
    blank_codes(raw, found);
  };
  blank(table_->inputs, files_.inputs, [&](std::size_t index) {
    return Limits{files_.inputs[index].low, files_.inputs[index].high};
  });
  blank(table_->targets, files_.targets,
        [&](std::size_t index) { return rule_->target_ranges[index]; });
}

ReadSeries SeriesReader::finish() && {
  Table& table = *table_;
  if (!table.times.empty()) settle_times();
  blank_missing_codes();
  const Timeline timeline(table.steps, table.places);
  if (!table.times.empty())
    require_step(rule_->grid.usual_length(), timeline, table.places.files(), table.places,
                 "the model's");
  SeriesSet set = lay_out_series(table, timeline, rule_->grid, diagnostics_);
  take_targets(table, set);
  if (rule_->takes_logarithms) warn_of_dropouts(*rule_, set, table.places, diagnostics_);
  take_inputs(table, files_, set, diagnostics_, true);
  read_.set = std::make_shared<const SeriesSet>(std::move(set));
  read_.rows = table.rows();
  read_.places = std::move(table.places);
  return std::move(read_);
}

QueryRows windows_of_rows(const Schema& schema, ReadSeries read, Precision precision) {
  const ForecastRule& rule = *schema.forecast;
  const SeriesSet& set = *read.set;
  // A row without a forecast still has a window, of a series that ends before it starts.
  std::vector<ForecastOrigin> origins(read.rows);
  const bool looks_ahead = std::ranges::count(rule.is_known_ahead, true) > 0;
  for (const Sequence series : set.series) {
    const auto first = static_cast<std::uint32_t>(series.first);
    const auto end = static_cast<std::uint32_t>(series.end());
    for (std::uint32_t step = first; step < end; ++step) {
      if (set.is_measured(step) && (!looks_ahead || step + rule.horizon < end))
        origins[set.rows[step]] = {step, first, step, end};
    }
  }
  const std::size_t rows = read.rows;
  const auto held = std::make_shared<std::pair<ReadSeries, decltype(origins)>>(std::move(read),
                                                                               std::move(origins));
  const auto take = [=](Sequence some) {
    const auto own = std::span(held->second).subspan(some.first, some.length);
    Query query{.rows = own.size(), .inputs = windows_at(schema, *held->first.set, own, precision)};
    query.lacks_history = lacking_histories(*schema.forecast, *held->first.set, own);
    for (const ForecastOrigin& origin : own) {
      query.output_rows.push_back(query.is_predicted.size());
      query.is_predicted.push_back(origin.end > 0);
    }
    for (const auto& [name, cells] : held->first.labels) {
      const auto part = std::span(cells).subspan(some.first, some.length);
      query.time.push_back({name, {part.begin(), part.end()}});
    }
    return query;
  };
  return {rows, take, true};
}

}  // namespace nnrun
