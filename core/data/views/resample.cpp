#include "data/views/resample.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/missing_codes.hpp"
#include "data/sampling.hpp"
#include "data/tally.hpp"
#include "data/views/periods.hpp"

namespace nnrun {
namespace {

struct PeriodRows : Period {
  Sequence rows;  ///< Places in the frame's order
};

std::vector<PeriodRows> periods_of(const Frame& frame, std::span<const std::uint32_t> order,
                                   const Resampling& rule) {
  std::vector<PeriodRows> periods;
  for (std::size_t place = 0; place < order.size(); ++place) {
    const Period own = period_of(frame.times[order[place]], rule);
    if (place == 0 || own.start != periods.back().start ||
        frame.series[order[place]] != frame.series[order[place - 1]])
      periods.push_back({own, {place, 0}});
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

}  // namespace

std::vector<double> times_for(const Resampling& rule, const Frame& frame) {
  if (rule.unit == Resampling::Unit::of_the_column) return frame.times;
  return frame.calendar_times("give data.resample as a number in their unit");
}

void resample(Frame& frame, const FrameRequest& request, Diagnostics& diagnostics) {
  const Resampling& rule = request.resampling;
  frame.times = times_for(rule, frame);
  frame.has_dates |= rule.unit != Resampling::Unit::of_the_column;
  const std::vector<std::uint32_t> order = frame.in_order();
  frame.require_one_series(order);
  frame.blocks.pop_back();
  Frame::Block& block = frame.blocks.front();
  blank_missing_codes(block.cells, request, diagnostics);

  const std::vector<PeriodRows> periods = periods_of(frame, order, rule);
  const double step = regular_step(frame.sampling(order));
  Tally short_sums;
  PeriodTotals totals(block.cells, rule);
  RowStore store(block.cells.columns().size());
  RowStore::Cursor cursor(block.cells.store());
  std::vector<double> values;
  for (const PeriodRows& period : periods) {
    const auto rows = std::span(order).subspan(period.rows.first, period.rows.length);
    for (const std::uint32_t row : rows) totals.add(cursor.read(block.rows[row]));
    for (std::size_t left = totals.finish(period, step, values); left > 0; --left)
      short_sums.add([&] { return frame.places(frame.sources[rows.front()]); });
    store.append(values);
  }
  block.cells.replace_rows(std::move(store));
  if (short_sums) diagnostics.warnings.push_back(short_sums.describe("sum", short_sum_text));
  if (periods.size() < frame.rows()) {
    diagnostics.notes.push_back(fmt::format("{}: {} resampled to {}", frame.origin.file,
                                            counted(frame.rows(), "row"), periods.size()));
  }

  std::vector<std::uint32_t> first_rows;
  first_rows.reserve(periods.size());
  for (const PeriodRows& period : periods) first_rows.push_back(order[period.rows.first]);
  frame.keep(first_rows);
  std::ranges::transform(periods, frame.times.begin(), &Period::start);
  frame.is_timed.assign(frame.rows(), true);
  std::iota(block.rows.begin(), block.rows.end(), 0);
}

}  // namespace nnrun
