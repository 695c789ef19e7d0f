#include "data/sequence_layout.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "data/limits.hpp"
#include "data/tally.hpp"

namespace nnrun {

SequenceLayout::SequenceLayout(const Timeline& timeline, const Steps& steps, bool one_prediction,
                               const RowPlaces& places, Diagnostics& diagnostics)
    : places_(steps.usable.size()), is_divisible_(!timeline.was_reversed()) {
  const auto add = [&](std::uint32_t row, bool repeats) {
    if (rows_.size() == most_rows) throw InputError("{}: over {} steps", places(row), most_rows);
    if (!repeats) places_[row] = static_cast<std::uint32_t>(rows_.size());
    rows_.push_back(row);
  };
  rows_.reserve(places_.size());
  std::vector<std::uint32_t> last_rows;
  Tally cut;
  for (const Sequence stretch : timeline.stretches()) {
    const std::vector<Sequence> runs = timeline.usable_runs(stretch);
    for (const Sequence run : runs) {
      const std::size_t first = rows_.size();
      timeline.for_each_step(run, add);
      sequences_.push_back({first, rows_.size() - first});
    }
    last_rows.push_back(timeline.rows_of(runs.empty() ? stretch : runs.back()).back());
    if (runs.size() > 1) cut.add([&] { return places(timeline.rows_of(runs.back()).front()); });
  }
  steps_ = rows_.size();
  for (const std::uint32_t row : timeline.order()) {
    if (!steps.usable[row]) add(row, false);
  }
  if (!one_prediction) return;
  is_divisible_ = is_divisible_ && std::ranges::is_sorted(last_rows);
  last_rows_ = std::move(last_rows);
  if (cut) {
    diagnostics.warnings.push_back(
        cut.describe("sequence", "predicted only from the rows after a missing input"));
  }
}

std::size_t SequenceLayout::sequence_at(std::size_t place) const {
  return std::ranges::upper_bound(sequences_, place, {}, &Sequence::first) - sequences_.begin() - 1;
}

std::size_t SequenceLayout::step_of(std::size_t row) const {
  const std::size_t place = places_[row];
  return place < steps_ ? place - sequences_[sequence_at(place)].first : SIZE_MAX;
}

SequenceLayout::Piece SequenceLayout::piece(Sequence rows, Reach reach) const {
  struct Span {
    std::size_t first = SIZE_MAX, end = 0;  ///< Places
    std::size_t shift = 0;                  ///< From those to the query's rows
  };
  std::map<std::size_t, Span> spans;  // By sequence
  std::vector<std::uint32_t> others;
  for (const std::uint32_t place : std::span(places_).subspan(rows.first, rows.length)) {
    if (place >= steps_) {
      others.push_back(place);
      continue;
    }
    Span& span = spans[sequence_at(place)];
    span = {std::min<std::size_t>(span.first, place), std::max<std::size_t>(span.end, place + 1)};
  }

  Piece piece;
  Query& query = piece.query;
  const auto add = [&](std::size_t place) {
    piece.rows.push_back(rows_[place]);
    piece.is_bridge.push_back(is_bridge(place));
  };
  for (auto& [index, span] : spans) {
    const Sequence whole = sequences_[index];
    while (span.first > whole.first && is_bridge(span.first - 1)) --span.first;
    const Stretch stretch{.lane = index,
                          .number = index + 1,
                          .steps_before = span.first - whole.first,
                          .context = {std::min(reach.past, span.first - whole.first),
                                      std::min(reach.future, whole.end() - span.end)},
                          .is_last = span.end == whole.end()};
    const std::size_t first = span.first - stretch.context.past;
    const std::size_t end = span.end + stretch.context.future;
    span.shift = first - piece.rows.size();
    query.sequences.push_back({piece.rows.size(), end - first});
    query.stretches.push_back(stretch);
    for (std::size_t place = first; place < end; ++place) add(place);
  }
  const std::size_t steps = piece.rows.size();
  std::ranges::sort(others);
  std::ranges::for_each(others, add);
  query.is_predicted.assign(steps, true);
  query.is_predicted.resize(query.rows = piece.rows.size());

  const auto print = [&](std::size_t row) {
    if (row < rows.first || row >= rows.end()) return;
    const std::uint32_t place = places_[row];
    query.output_rows.push_back(
        place < steps_ ? place - spans.at(sequence_at(place)).shift
                       : steps + (std::ranges::lower_bound(others, place) - others.begin()));
  };
  if (last_rows_) std::ranges::for_each(*last_rows_, print);
  for (std::size_t row = rows.first; !last_rows_ && row < rows.end(); ++row) print(row);
  return piece;
}

}  // namespace nnrun
