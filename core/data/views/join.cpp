#include "data/views/join.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "data/columns.hpp"
#include "data/tally.hpp"
#include "data/unicode.hpp"
#include "data/views/forwarding_reader.hpp"

namespace nnrun {
namespace {

class ChannelReader : public ForwardingReader {
 public:
  ChannelReader(RowReader& inner, const Renames& renames, std::span<const std::size_t> time_columns,
                const Frame* earlier, const FrameRequest& request)
      : ForwardingReader(inner) {
    const auto lists = [](const auto& columns, const std::string& name) {
      return std::ranges::any_of(columns,
                                 [&](const auto& it) { return folded(it.name) == folded(name); });
    };
    const ColumnFinder finder(inner, renames);
    std::vector<FileColumn*> readings;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      FileColumn& column = columns_[i];
      const std::string name = finder.name_of(i);
      const bool is_renamed = renames.contains(name);
      if (is_renamed) column.name = name;
      if (const auto time = std::ranges::find(time_columns, i); time != time_columns.end()) {
        const auto part = static_cast<std::size_t>(time - time_columns.begin());
        const bool is_given = part < request.time.size() && !request.time[part].name.empty();
        const bool stands_in = is_given && request.time.size() == time_columns.size();
        if ((!column.is_named || stands_in) && !is_renamed)
          column.name = is_given ? request.time[part].name : part == 0 ? "time" : "clock";
      } else if (!lists(request.series, column.name)) {
        readings.push_back(&column);
      }
      column.is_named |= is_renamed;
    }
    const std::string channel = channel_name(origin_.file);
    for (FileColumn* column : readings) {
      const std::string own = readings.size() == 1 ? channel : channel + "." + column->name;
      const bool is_asked_for = lists(request.used, own) || lists(request.ignored, own);
      if (!column->is_named || (is_asked_for && !renames.contains(column->name)) ||
          (earlier != nullptr && lists(earlier->columns, column->name)))
        column->name = own;
    }
    for (FileColumn& column : columns_) column.is_named = true;
    has_header_ = true;
  }
};

std::vector<std::size_t> time_of_channel(const RowReader& reader, const Renames& renames,
                                         const FrameRequest& request) {
  std::vector<std::size_t> time_columns = find_time_columns(reader, renames, request);
  if (time_columns.empty() && !reader.has_header()) time_columns = {0};
  return time_columns;
}

/// For each row of `frame`, one of `other`.
std::vector<std::uint32_t> matching_rows(const Frame& frame, const Frame& other) {
  const std::vector<std::uint32_t> order = frame.in_order();
  std::vector<std::uint32_t> readings = other.in_order();
  std::erase_if(readings, [&](std::uint32_t row) { return !other.is_timed[row]; });
  const Sampling ours = frame.sampling(order), theirs = other.sampling(readings);
  // A later reading is taken only as far as the clocks may differ.
  const double reach = ours.step / 2;
  std::vector<std::uint32_t> matches(frame.rows(), Frame::no_row);
  std::span<const std::uint32_t> own;
  std::size_t later = 0;
  for (std::size_t place = 0; place < order.size(); ++place) {
    const std::uint32_t row = order[place];
    if (place == 0 || frame.series[row] != frame.series[order[place - 1]]) {
      own = readings;
      later = 0;
      if (other.series_column) {
        const auto series = other.series_names.find(frame.series_names.words()[frame.series[row]]);
        own = std::ranges::equal_range(own, series.value_or(SIZE_MAX), {}, [&](std::uint32_t it) {
          return std::size_t{other.series[it]};
        });
      }
    }
    const double time = frame.times[row];
    while (later < own.size() && other.times[own[later]] <= time) ++later;
    const double age = later > 0 ? time - other.times[own[later - 1]] : HUGE_VAL;
    const double wait = later < own.size() ? other.times[own[later]] - time : HUGE_VAL;
    if (wait < age && wait <= reach) {
      matches[row] = own[later];
    } else if (age <= reach || age < theirs.step || age + wait <= theirs.max_gap) {
      matches[row] = own[later - 1];
    }
  }
  return matches;
}

void require_joinable(const Frame& frame, const Frame& other) {
  if (other.series_column && !frame.series_column) {
    throw InputError("{} lacks the column {}, so list {} first in the join", frame.origin.file,
                     in_quotes(other.columns[*other.series_column].name), other.origin.file);
  }
}

}  // namespace

std::string channel_name(const std::filesystem::path& file) {
  const std::filesystem::path stem = file.stem();
  return (file.extension() == ".gz" ? stem.stem() : stem).string();
}

std::unique_ptr<RowReader> open_channel(RowReader& reader, const FrameRequest& request) {
  const std::vector<std::size_t> time_columns = time_of_channel(reader, {}, request);
  if (time_columns.empty()) return nullptr;
  return std::make_unique<ChannelReader>(reader, Renames(), time_columns, nullptr, request);
}

Frame read_frame_to_join(RowReader& reader, const Renames& renames, const Frame* earlier,
                         const FrameRequest& request, Diagnostics& diagnostics) {
  const std::vector<std::size_t> time_columns = time_of_channel(reader, renames, request);
  ChannelReader channel(reader, renames, time_columns, earlier, request);
  return read_frame(channel, {}, time_columns, request, diagnostics);
}

Beat::Beat(const Frame& first) : step_(first.sampling(first.in_order()).step) {
  std::ranges::copy_if(first.times, std::back_inserter(times_),
                       [](double it) { return !std::isnan(it); });
  std::ranges::sort(times_);
}

void Beat::align(Frame& other) const {
  if (other.sampling(other.in_order()).step < 0.75 * step_) return;
  for (double& time : other.times) {
    const auto later = std::ranges::lower_bound(times_, time);
    const double wait = later == times_.end() ? HUGE_VAL : *later - time;
    const double age = later == times_.begin() ? HUGE_VAL : time - later[-1];
    if (std::min(wait, age) < step_ / 4) time = wait < age ? *later : later[-1];
  }
}

void join(Frame& frame, Frame other, Diagnostics& diagnostics) {
  require_joinable(frame, other);
  std::optional<std::vector<double>> as_written;
  if (frame.has_dates != other.has_dates) {
    constexpr std::string_view remedy = "they can't be joined with another file's dates";
    as_written = std::exchange(frame.times, frame.calendar_times(remedy));
    other.times = other.calendar_times(remedy);
  }
  other.require_one_series(other.in_order());
  const std::vector<std::uint32_t> matches = matching_rows(frame, other);
  if (as_written) frame.times = std::move(*as_written);

  Tally unmatched;
  for (std::size_t row = 0; row < matches.size(); ++row) {
    if (matches[row] == Frame::no_row)
      unmatched.add([&] { return frame.places(frame.sources[row]); });
  }
  if (unmatched) {
    (unmatched.count() < matches.size() ? diagnostics.notes : diagnostics.warnings)
        .push_back(unmatched.describe("row", "without a reading in " + other.origin.file));
  }

  std::vector<std::optional<std::size_t>> positions(other.columns.size());
  for (std::size_t i = 0; i < other.columns.size(); ++i) {
    if (std::ranges::count(other.time_columns, i) > 0 || other.series_column == i) continue;
    positions[i] = frame.columns.size();
    frame.columns.push_back(other.columns[i]);
  }
  for (Frame::Block& block : other.blocks) {
    for (std::optional<std::size_t>& position : block.positions) position = positions[*position];
    const std::vector<std::uint32_t> own = std::exchange(block.rows, matches);
    for (std::uint32_t& row : block.rows) row = row == Frame::no_row ? row : own[row];
    frame.blocks.push_back(std::move(block));
  }
  frame.files.insert(frame.files.end(), other.files.begin(), other.files.end());
}

}  // namespace nnrun
