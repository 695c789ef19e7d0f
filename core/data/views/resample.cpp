#include "data/views/resample.hpp"

#include <date/date.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "data/missing_codes.hpp"
#include "data/sampling.hpp"
#include "data/tally.hpp"
#include "data/unicode.hpp"

namespace nnrun {
namespace {

struct Period {
  double start, end;
  Sequence rows;  ///< Places in the frame's order
};

Period period_of(double time, const Resampling& rule) {
  constexpr double day = 86400, first_monday = 4 * day;
  if (rule.unit == Resampling::Unit::months) {
    const date::year_month_day it =
        date::sys_days(date::days(static_cast<int>(std::floor(time / day))));
    const double month = 12.0 * static_cast<int>(it.year()) + static_cast<unsigned>(it.month()) - 1;
    const auto start_of = [](double months) {
      const date::year_month first = date::year(0) / 1 + date::months(static_cast<int>(months));
      return day * date::sys_days(first / 1).time_since_epoch().count();
    };
    const double first = rule.every * std::floor(month / rule.every);
    return {start_of(first), start_of(first + rule.every)};
  }
  const bool has_weeks =
      rule.unit == Resampling::Unit::seconds && std::fmod(rule.every, 7 * day) == 0;
  const double origin = has_weeks ? first_monday : 0;
  // 0.3 is a little less than three times 0.1 in binary.
  const double periods = (time - origin) / rule.every;
  const double count = std::floor(periods + std::abs(periods) * 0x1p-50);
  const double rate = 1 / rule.every;
  const auto start_of = [&](double it) {
    return origin + (rate == std::round(rate) ? it / rate : it * rule.every);
  };
  return {start_of(count), start_of(count + 1)};
}

std::vector<Period> periods_of(const Frame& frame, std::span<const std::uint32_t> order,
                               const Resampling& rule) {
  std::vector<Period> periods;
  for (std::size_t place = 0; place < order.size(); ++place) {
    const Period own = period_of(frame.times[order[place]], rule);
    if (place == 0 || own.start != periods.back().start ||
        frame.series[order[place]] != frame.series[order[place - 1]])
      periods.push_back({own.start, own.end, {place, 0}});
    ++periods.back().rows.length;
  }
  return periods;
}

/// A code that went into a mean could no longer be told.
void blank_missing_codes(RawColumns& cells, const FrameRequest& request, Diagnostics& diagnostics) {
  blank_codes(cells, listed_codes(cells, request.missing_codes));
  if (!request.finds_codes) return;
  const std::vector parts(cells.store().rows(), Part::train);
  const ColumnCodes found = find_codes(cells, parts, summarize(cells, {}, false)).all;
  report_codes(cells, found, diagnostics);
  blank_codes(cells, found);
}

Aggregate aggregate_of(const NamedColumn& column, const Resampling& rule) {
  for (const auto& [name, aggregate] : rule.aggregates) {
    if (folded(name) != folded(column.name)) continue;
    if (!column.is_text || aggregate == Aggregate::first || aggregate == Aggregate::last)
      return aggregate;
    throw InputError(R"(data.resample: column {} holds text, so it takes "first" or "last")",
                     in_quotes(name));
  }
  return column.is_text ? Aggregate::last : Aggregate::mean;
}

double combined(Aggregate aggregate, double earlier, double value) {
  switch (aggregate) {
    case Aggregate::min: return std::min(earlier, value);
    case Aggregate::max: return std::max(earlier, value);
    case Aggregate::first: return earlier;
    case Aggregate::last: return value;
    case Aggregate::mean:
    case Aggregate::sum: break;
  }
  return earlier + value;
}

/// `step` is that of evenly spaced rows, or else 0.
void aggregate_block(Frame::Block& block, std::span<const std::uint32_t> order,
                     std::span<const Period> periods, const Resampling& rule, double step,
                     const std::function<void(const Period&)>& note_short_sum) {
  const NamedColumns& columns = block.cells.columns();
  std::vector<Aggregate> aggregates;
  for (const NamedColumn& column : columns) aggregates.push_back(aggregate_of(column, rule));
  RowStore store(columns.size());
  RowStore::Cursor cursor(block.cells.store());
  std::vector<double> totals(columns.size()), counts(columns.size());
  for (const Period& period : periods) {
    std::ranges::fill(totals, NAN);
    std::ranges::fill(counts, 0);
    for (const std::uint32_t row : order.subspan(period.rows.first, period.rows.length)) {
      const std::span<const double> values = cursor.read(block.rows[row]);
      for (std::size_t i = 0; i < values.size(); ++i) {
        const double value = values[i];
        if (std::isnan(value) ||
            (columns[i].is_text && block.cells.words(i)[static_cast<std::size_t>(value)].empty()))
          continue;
        totals[i] = counts[i]++ == 0 ? value : combined(aggregates[i], totals[i], value);
      }
    }
    // Fewer readings would pass for a low total.
    const double enough = step > 0 ? 0.9 * std::floor((period.end - period.start) / step) : 0;
    for (std::size_t i = 0; i < totals.size(); ++i) {
      if (aggregates[i] == Aggregate::mean) totals[i] /= counts[i];
      if (aggregates[i] != Aggregate::sum || counts[i] >= enough) continue;
      totals[i] = NAN;
      note_short_sum(period);
    }
    store.append(totals);
  }
  block.cells.replace_rows(std::move(store));
}

}  // namespace

void resample(Frame& frame, const FrameRequest& request, Diagnostics& diagnostics) {
  const Resampling& rule = request.resampling;
  if (rule.unit != Resampling::Unit::of_the_column) {
    frame.times = frame.calendar_times("give data.resample as a number in their unit");
    frame.has_dates = true;
  }
  const std::vector<std::uint32_t> order = frame.in_order();
  frame.require_one_series(order);
  frame.blocks.pop_back();
  Frame::Block& block = frame.blocks.front();
  blank_missing_codes(block.cells, request, diagnostics);

  const std::vector<Period> periods = periods_of(frame, order, rule);
  const Sampling sampling = frame.sampling(order);
  Tally short_sums;
  aggregate_block(
      block, order, periods, rule, sampling.kind == Sampling::Kind::regular ? sampling.step : 0,
      [&](const Period& period) {
        short_sums.add([&] { return frame.places(frame.sources[order[period.rows.first]]); });
      });
  if (short_sums) {
    diagnostics.warnings.push_back(
        short_sums.describe("sum", "left empty, since over a tenth of the period's readings lack"));
  }
  if (periods.size() < frame.rows()) {
    diagnostics.notes.push_back(fmt::format("{}: {} resampled to {}", frame.origin.file,
                                            counted(frame.rows(), "row"), periods.size()));
  }

  std::vector<std::uint32_t> first_rows;
  first_rows.reserve(periods.size());
  for (const Period& period : periods) first_rows.push_back(order[period.rows.first]);
  frame.keep(first_rows);
  std::ranges::transform(periods, frame.times.begin(), &Period::start);
  frame.is_timed.assign(frame.rows(), true);
  std::iota(block.rows.begin(), block.rows.end(), 0);
}

}  // namespace nnrun
