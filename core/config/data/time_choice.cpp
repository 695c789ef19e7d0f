#include "config/data/time_choice.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "data/clock.hpp"
#include "data/column_names.hpp"
#include "data/forecast/time_grid.hpp"
#include "data/sampling.hpp"

namespace nnrun {
namespace {

/// The steps between successive rows.
struct Course {
  std::size_t rises = 0, falls = 0, ties = 0;
  std::size_t clock_changes = 0;  ///< Falls of less than an hour

  void add(double step, bool is_date) {
    ++(step > 0 ? rises : step < 0 ? falls : ties);
    clock_changes += is_date && step < 0 && step > -3600;
  }
  std::size_t turns() const {
    const bool are_rare = 100 * clock_changes <= rises;
    return std::min(rises, falls - (are_rare ? clock_changes : 0));
  }
};

/// Of a column's training rows.
struct Order {
  bool is_monotonic = false;  ///< In each record, or else down the whole column
  bool is_strict = false;     ///< In each record, and no time repeats there
  /// Nine steps in ten go one way, as in series that are stacked, or with a few rows out of place
  bool is_nearly_monotonic = false;
  bool falls = false;
  bool is_a_clock = false;  ///< Most rows have another time than the row before
};

Order order_of(std::span<const double> times, const Steps& steps, bool is_date) {
  std::vector<Course> records(steps.record_count);
  std::vector<double> latest(steps.record_count, NAN);
  Course whole, all;
  std::size_t known = 0;
  double above = NAN;
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (std::isnan(times[row])) continue;
    if (known++ > 0) whole.add(times[row] - above, is_date);
    above = times[row];
    const double before = std::exchange(latest[steps.records[row]], times[row]);
    if (std::isnan(before)) continue;
    records[steps.records[row]].add(times[row] - before, is_date);
    all.add(times[row] - before, is_date);
  }
  if (10 * known < 9 * times.size()) return {};
  const bool within = all.rises + all.falls >= 2 && std::ranges::none_of(records, &Course::turns);
  const auto is_strict = [](const Course& it) {
    return it.ties + std::min(it.rises, it.falls) == 0;
  };
  return {within || (whole.rises + whole.falls >= 2 && whole.turns() == 0),
          within && std::ranges::all_of(records, is_strict),
          all.rises + all.falls >= 2 && 10 * all.turns() <= all.rises + all.falls,
          all.falls > all.rises, all.rises + all.falls > all.ties};
}

/// Why taps and state can't take these rows as they stand; empty if they can.
std::string obstacle_in(const Table& table, std::span<const double> times, const Order& order) {
  for (const TextColumn& key : table.series_keys) {
    if (!tells_series_apart(key, times)) continue;
    return fmt::format(
        "repeats, once for each value of {0}; for a sequence of each, set "
        "data.sequence = {0}",
        in_quotes(key.name));
  }
  if (order.is_monotonic && order.falls)
    return "has the newest rows first, and repeats; put the rows in the order of time";
  if (order.is_monotonic || !order.is_a_clock) return "";
  return "is out of order; sort the rows, or name the column that tells sequences apart in "
         "data.sequence";
}

/// Serial dates count days or seconds from long ago. A "time" that starts near 0 is a measurement.
bool are_serial_dates(const std::string& name, std::span<const double> times) {
  double low = HUGE_VAL, high = -HUGE_VAL;
  for (const double time : times) {
    low = std::fmin(low, time);
    high = std::fmax(high, time);
  }
  return names_a_date(name) || (low >= 10'000 && high <= 2 * low);
}

void take_time(Table& table, const NamedColumns& columns, std::vector<double> times, bool is_number,
               const Job& job, Diagnostics& diagnostics) {
  table.steps.times = std::move(times);
  table.steps.has_dates = !is_number;
  table.roles.time = columns;
  if (job.is_forecast()) {
    table.steps.has_dates = convert_dates(table.steps.times, is_number).has_value();
    return;
  }
  // Only the lengths of steps change, and only sequences have a use for them.
  if (!is_number || !job.data.needs.is_sequential || !unpack_compact_dates(table.steps.times))
    return;
  table.steps.has_compact_dates = true;
  diagnostics.repair(
      fmt::format("column {} holds dates such as 20200131", in_quotes(columns[0].name)));
}

/// True if the candidate is a time. A run of format 1 takes it only to put its steps in order.
bool try_time(Table& table, std::size_t candidate, Job& job, Diagnostics& diagnostics) {
  const NamedColumns& columns = table.roles.times[candidate];
  const std::string& name = columns[0].name;
  const bool is_number = table.times[candidate].is_number;
  const std::size_t first_fault = table.times[candidate].first_fault;
  const std::string fault = table.times[candidate].fault;
  Diagnostics own;
  std::vector<double> times = read_times(std::move(table.times[candidate]), name,
                                         {*job.data.table.date_order, false}, table.places, own);
  const std::span training = std::span(times).first(table.train_end);
  const auto input = std::ranges::find(table.inputs.columns(), name, &NamedColumn::name);
  const bool is_input = input != table.inputs.columns().end();
  const bool is_needed = is_input && table.inputs.columns().size() == 1 && !job.reads_own_past();
  const bool counts_steps =
      job.is_forecast() && order_of(training, table.steps, false).is_nearly_monotonic;
  if (is_needed ||
      (is_number && !columns[0].is_time && !counts_steps && !are_serial_dates(name, training)))
    return false;

  if (!is_number) pass_midnight(times, table.steps);
  if (job.data.needs.is_sequential)
    blank_repeated_times(times, is_number, table.steps, table.places, own, job.is_forecast());
  if (job.data.needs.is_sequential && !is_number)
    blank_repeated_hours(times, table.steps, table.places, own);
  const Order order = order_of(training, table.steps, !is_number);
  if (job.data.needs.is_sequential && !order.is_strict) {
    if (const std::string obstacle = obstacle_in(table, training, order); !obstacle.empty()) {
      ask(fmt::format("{}: the time in column {} {}. With data.time = [], rows follow each other "
                      "as they stand",
                      table.places.origin_of(0).file, in_quotes(name), obstacle),
          job.data, diagnostics);
    }
    return false;
  }
  if (!order.is_monotonic && !order.is_nearly_monotonic) return false;
  if (first_fault != SIZE_MAX && columns.size() > 1 &&
      part_after_year(columns[1].name) == YearPart::week) {
    ask(fmt::format("{}: {} is no year and week of ISO 8601; give dates, or set data.time = [] for "
                    "rows that follow each other as they stand",
                    table.places(first_fault), in_quotes(fault)),
        job.data, diagnostics);
  }
  if (job.data.is_format1 && !(order.falls && job.data.needs.is_sequential)) return true;

  diagnostics.notes.push_back(
      fmt::format("column {} {} {}, so it is the time; data.time says otherwise", in_quotes(name),
                  order.is_monotonic ? "only" : "nearly always", order.falls ? "falls" : "rises"));
  std::ranges::copy(own.warnings, std::back_inserter(diagnostics.warnings));
  for (const std::string& repair : own.repairs) diagnostics.repair(repair);
  for (const NamedColumn& column : columns) {
    const NamedColumns& inputs = table.inputs.columns();
    if (const auto part = std::ranges::find(inputs, column.name, &NamedColumn::name);
        part != inputs.end())
      table.inputs.remove({static_cast<std::size_t>(part - inputs.begin())});
    job.data.time.value.push_back({column.name});
  }
  take_time(table, columns, std::move(times), is_number, job, diagnostics);
  return true;
}

/// Where the rows aren't evenly spaced, so that the median step says little about gaps.
std::string describe_spacing(const Sampling& sampling, bool has_gaps) {
  if (!has_gaps) return "each sequence has one prediction, so no step in time ends it";
  return sampling.kind == Sampling::Kind::working_days
             ? "the rows are working days, so weekends and holidays are no gaps"
             : fmt::format("the steps in time are uneven, so only one over {:.6g} is a gap",
                           sampling.max_gap);
}

}  // namespace

void read_named_time(Table& table, const Job& job, Diagnostics& diagnostics) {
  if (job.data.time->empty()) return;
  const DateReading reading{*job.data.table.date_order, job.data.time.given()};
  const std::string& name = table.roles.times[0][0].name;
  const bool is_number = table.times[0].is_number;
  table.steps.times =
      read_times(std::move(table.times[0]), name, reading, table.places, diagnostics);
  if (!is_number) pass_midnight(table.steps.times, table.steps);
  if (job.data.needs.is_sequential && !reading.is_strict)
    blank_repeated_times(table.steps.times, is_number, table.steps, table.places, diagnostics,
                         job.is_forecast());
  if (job.data.needs.is_sequential && !is_number)
    blank_repeated_hours(table.steps.times, table.steps, table.places, diagnostics);
  const auto is_missing = [](double time) { return std::isnan(time); };
  if (std::ranges::all_of(std::span(table.steps.times).first(table.train_end), is_missing))
    job.data.time.refuse(fmt::format("column {} is empty", in_quotes(name)));
}

bool find_time(Table& table, Job& job, Diagnostics& diagnostics) {
  bool is_found = !job.data.time->empty();
  if (is_found) {
    take_time(table, table.roles.times[0], std::move(table.steps.times), table.times[0].is_number,
              job, diagnostics);
  }
  for (std::size_t i = 0; i < table.times.size() && !is_found; ++i)
    is_found = try_time(table, i, job, diagnostics);
  table.times.clear();
  table.series_keys.clear();
  return is_found;
}

SequenceRule settle_gaps(const Table& table, Timeline& timeline, Job& job,
                         Diagnostics& diagnostics) {
  DataSettings& data = job.data;
  SequenceRule rule{.one_prediction = *job.model.readout != Readout::step,
                    .max_hole = data.max_hole.used ? static_cast<std::size_t>(*data.max_hole) : 0,
                    .has_compact_dates = table.steps.has_compact_dates};
  if (table.steps.times.empty()) return rule;
  if (timeline.was_reversed())
    diagnostics.repair("the newest rows come first, so they are taken from the last to the first");

  const Sampling sampling = sampling_of(timeline, table.train_end);
  const bool is_regular = sampling.kind == Sampling::Kind::regular;
  const bool has_gaps = !rule.one_prediction || (is_regular && table.roles.sequence.empty());
  if (!data.max_gap.given() && !(is_regular && has_gaps) && sampling.step > 0) {
    const std::string text = describe_spacing(sampling, has_gaps);
    // Format 1 took every record as regular.
    const bool cuts_wrongly =
        job.data.is_format1 && data.max_gap.is_recorded &&
        std::ranges::max(timeline.step_lengths({0, table.rows()})) > *data.max_gap;
    cuts_wrongly ? diagnostics.repair(text) : diagnostics.notes.push_back(text);
    data.max_gap.is_recorded &= !cuts_wrongly;
  }
  data.max_gap.choose(has_gaps ? sampling.max_gap : 0);
  data.max_gap.used = *data.max_gap > 0;
  rule.max_gap = *data.max_gap;

  if (sampling.kind != Sampling::Kind::uneven && !job.data.is_format1) rule.step = sampling.step;
  rule.bridges_gaps =
      is_regular && !rule.one_prediction && !data.max_gap.given() && rule.max_hole > 0;
  if (job.is_sequential() && !data.max_gap.given())
    require_step(rule.step, timeline, table.places.files(), table.places, "most training rows");
  timeline.cut_at_gaps(rule);
  timeline.report_gaps(table.places, diagnostics);
  return rule;
}

}  // namespace nnrun
