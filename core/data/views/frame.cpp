#include "data/views/frame.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "data/clock.hpp"
#include "data/collect.hpp"
#include "data/column_names.hpp"
#include "data/columns.hpp"

namespace nnrun {
namespace {

/// Of those that the file has.
std::vector<std::size_t> positions_of(const ColumnRefs& refs, const ColumnFinder& finder,
                                      std::size_t width) {
  std::vector<std::size_t> positions;
  for (const ColumnRef& ref : refs) {
    const std::size_t position =
        ref.name.empty() ? ref.number - 1 : finder.find(ref.name).value_or(width);
    if (position < width) positions.push_back(position);
  }
  return positions;
}

}  // namespace

HeldColumns columns_to_hold(const RowReader& reader, const Renames& renames,
                            std::span<const std::size_t> time_columns,
                            const FrameRequest& request) {
  constexpr std::size_t most_spare = 32;
  const ColumnFinder finder(reader, renames);
  const std::size_t width = reader.columns().size();
  const auto marks_of = [&](const ColumnRefs& refs) {
    std::vector<bool> marks(width);
    for (const std::size_t position : positions_of(refs, finder, width)) marks[position] = true;
    return marks;
  };
  const auto is_named = marks_of(request.used), is_text = marks_of(request.text),
             is_ignored = marks_of(request.ignored), is_series = marks_of(request.series);
  HeldColumns held;
  for (const std::size_t position : time_columns)
    held.time.push_back({finder.name_of(position), position});
  for (std::size_t i = 0; i < width; ++i) {
    const CellKind kind = reader.columns()[i].kind;
    const NamedColumn column{.name = finder.name_of(i),
                             .position = i,
                             .is_text = kind == CellKind::text || is_text[i] || is_series[i],
                             .is_optional = !is_named[i],
                             .starts_empty = kind == CellKind::missing};
    if (std::ranges::count(time_columns, i) > 0 || (kind == CellKind::date && !column.is_text))
      continue;
    if (is_series[i]) held.series.push_back(column);
    if (is_named[i] || is_series[i] || (request.uses_the_rest && !is_ignored[i])) {
      held.used.push_back(column);
    } else if (held.spare.size() < most_spare && !is_ignored[i]) {
      held.spare.push_back(column);
    }
  }
  return held;
}

void Frame::keep(std::span<const std::uint32_t> kept) {
  const auto pick = [&](auto& values) {
    const auto all = std::exchange(values, {});
    values.reserve(kept.size());
    for (const std::uint32_t row : kept) values.push_back(all[row]);
  };
  for (Block& block : blocks) pick(block.rows);
  pick(times);
  pick(is_timed);
  pick(series);
  pick(sources);
}

std::vector<double> Frame::calendar_times(std::string_view remedy) const {
  std::vector<double> seconds = times;
  const auto known = std::ranges::find(is_timed, true);
  if (has_dates || known == is_timed.end()) return seconds;
  const double first = times[known - is_timed.begin()];
  double unit = first >= 1e8 && first < 1e10 ? 1 : first >= 1e11 && first < 1e13 ? 1e-3 : 0;
  if (first >= 1e7 && unpack_compact_dates(seconds))
    unit = first < 1e9 ? 86400 : first < 1e11 ? 3600 : first < 1e13 ? 60 : 1;
  if (unit == 0) {
    throw InputError("{}: the times in column {} are plain numbers, such as {}; {}", origin.file,
                     in_quotes(columns[time_columns[0]].name), first, remedy);
  }
  for (double& time : seconds) time = unit < 1 ? time / 1000 : time * unit;
  return seconds;
}

std::vector<std::uint32_t> Frame::in_order() const {
  std::vector<std::uint32_t> order;
  for (std::uint32_t row = 0; row < rows(); ++row) {
    if (!std::isnan(times[row])) order.push_back(row);
  }
  const auto key = [&](std::uint32_t row) { return std::pair(series[row], times[row]); };
  if (!std::ranges::is_sorted(order, {}, key)) std::ranges::stable_sort(order, {}, key);
  return order;
}

Sampling Frame::sampling(std::span<const std::uint32_t> order) const {
  std::vector<double> steps;
  for (std::size_t place = 1; place < order.size(); ++place) {
    const double step = times[order[place]] - times[order[place - 1]];
    if (step > 0 && series[order[place]] == series[order[place - 1]]) steps.push_back(step);
  }
  return sampling_of(std::move(steps), times);
}

void Frame::require_one_series(std::span<const std::uint32_t> order) const {
  constexpr std::size_t rows_in_sample = 2000, most_keys = 32;
  if (series_column) return;
  order = order.first(std::min(order.size(), rows_in_sample));
  std::vector<double> sample;
  for (const std::uint32_t row : order) sample.push_back(times[row]);
  if (std::ranges::adjacent_find(sample) == sample.end()) return;
  for (const Block& block : blocks) {
    RowStore::Cursor cursor(block.cells.store());
    for (std::size_t i = 0; i < std::min(block.cells.columns().size(), most_keys); ++i) {
      TextColumn key{block.cells.columns()[i].name};
      for (const std::uint32_t row : order)
        key.cells.push_back(fmt::format("{}", cursor.read(block.rows[row])[i]));
      if (!tells_series_apart(key, sample)) continue;
      throw InputError(
          "{0}: the time repeats, once for each value of {1}. To keep them apart, set "
          "data.sequence = {1}; to mix them, list it in data.ignore",
          origin.file, in_quotes(key.name));
    }
  }
}

std::vector<std::size_t> find_time_columns(const RowReader& reader, const Renames& renames,
                                           const FrameRequest& request) {
  const std::vector<FileColumn>& all = reader.columns();
  std::vector named = positions_of(request.time, ColumnFinder(reader, renames), all.size());
  if (!named.empty() && named.size() == request.time.size()) return named;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].kind != CellKind::date) continue;
    const bool has_clock = !all[i].is_time_of_day && i + 1 < all.size() &&
                           all[i + 1].kind == CellKind::date && all[i + 1].is_time_of_day;
    return has_clock ? std::vector{i, i + 1} : std::vector{i};
  }
  for (const auto names_it : {names_a_date, names_a_time}) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (all[i].is_named && all[i].kind == CellKind::number && names_it(all[i].name)) return {i};
    }
  }
  return {};
}

Frame read_frame(RowReader& reader, const Renames& renames, std::vector<std::size_t> time_columns,
                 const FrameRequest& request, Diagnostics& diagnostics) {
  if (time_columns.empty() || reader.origin().steps > 0) {
    throw InputError(
        "{}: from, to, join and data.resample need a time; name its column in data.time",
        reader.origin().file);
  }
  const HeldColumns held = columns_to_hold(reader, renames, time_columns, request);
  Frame frame{.columns = reader.columns(),
              .time_columns = std::move(time_columns),
              .origin = reader.origin(),
              .has_header = reader.has_header()};
  if (!held.series.empty()) frame.series_column = held.series[0].position;
  RawColumns used(held.used), spare(held.spare);
  Steps steps;
  std::vector<TimeColumn> written;
  StepReader step_reader(reader, {held.time}, held.series, frame.series_names, steps, written);
  frame.places.start_file(reader.origin());
  while (reader.next()) {
    used.read(reader);
    try {
      spare.read(reader);
    } catch (const InputError&) {  // Columns that aren't in use may hold anything.
      spare = RawColumns({});
    }
    step_reader.add_row();
    used.keep_row(reader);
    spare.keep_row(reader);
    frame.places.add(reader);
    add_plain_rows(reader, used, spare, step_reader, frame.places);
  }
  frame.has_dates = !written[0].is_number;
  frame.times = read_times(std::move(written[0]), held.time[0].name, {request.date_order},
                           frame.places, diagnostics);
  if (frame.has_dates) pass_midnight(frame.times, steps);
  if (reader.ends_in_totals()) {
    frame.times.pop_back();
    diagnostics.repair(frame.places(frame.rows()) + ": a last row of totals is left out");
  }
  frame.files = reader.finish();

  for (std::size_t row = 0; row < frame.rows(); ++row) {
    frame.is_timed.push_back(!std::isnan(frame.times[row]));
    if (row > 0 && !frame.is_timed.back()) frame.times[row] = frame.times[row - 1];
  }
  frame.series = std::move(steps.records);
  frame.series.resize(frame.rows());
  frame.sources.resize(frame.rows());
  std::iota(frame.sources.begin(), frame.sources.end(), 0);
  for (RawColumns* cells : {&used, &spare}) {
    cells->finish();
    Frame::Block& block =
        frame.blocks.emplace_back(Frame::Block{std::move(*cells), {}, frame.sources});
    for (const NamedColumn& column : block.cells.columns())
      block.positions.emplace_back(column.position);
  }
  return frame;
}

void select_by_time(Frame& frame, const RowSelection& selection) {
  if (!selection.is_by_time()) return;
  const TimeSpan& given = selection.from ? *selection.from : *selection.to;
  if (frame.has_dates && !given.is_date) {
    throw InputError(R"({}: its times are dates, so from and to must be too, as in "2024-03-01")",
                     frame.origin.file);
  }
  const std::vector<double> times =
      given.is_date ? frame.calendar_times("give from and to as numbers too") : frame.times;
  const double start = selection.from ? selection.from->start : -HUGE_VAL;
  const double end = selection.to ? selection.to->end : HUGE_VAL;
  std::vector<std::uint32_t> kept;
  for (std::uint32_t row = 0; row < times.size(); ++row) {
    if (times[row] >= start && times[row] < end) kept.push_back(row);
  }
  frame.keep(kept);
}

}  // namespace nnrun
