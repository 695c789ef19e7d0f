#include "data/steps.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "data/tally.hpp"

namespace nnrun {

std::optional<std::size_t> absent_steps(const SequenceRule& rule, double earlier, double later,
                                        double rows) {
  // 0.4 - 0.3 is a little more than 0.1 in binary, and is no gap for max_gap = 0.1.
  const double longest =
      rule.max_gap * rows + std::abs(earlier) * 0x1p-52 + std::abs(later) * 0x1p-52;
  if (rule.max_gap == 0 || later - earlier <= longest) return 0;
  const double absent =
      rule.bridges_gaps ? std::round((later - earlier) / rule.step) - rows : HUGE_VAL;
  if (!(absent <= static_cast<double>(rule.max_hole))) return std::nullopt;
  return static_cast<std::size_t>(std::max(absent, 0.0));
}

void Timeline::for_each_pair(Sequence stretch, const auto& visit) const {
  if (steps_.times.empty()) return;
  for (std::size_t earlier = stretch.first, later = earlier + 1; later < stretch.end(); ++later) {
    if (std::isnan(time_at(later))) continue;
    if (!std::isnan(time_at(earlier))) visit(earlier, later);
    earlier = later;
  }
}

Timeline::Timeline(const Steps& steps, const RowPlaces& places)
    : steps_(steps), order_(steps.records.size()) {
  std::vector<Sequence> records(steps.record_count);
  for (const std::uint32_t record : steps.records) ++records[record].length;
  for (std::size_t first = 0; Sequence & record : records) {
    record.first = first;
    first += std::exchange(record.length, 0);
  }
  for (std::uint32_t row = 0; row < order_.size(); ++row) {
    Sequence& record = records[steps.records[row]];
    order_[record.first + record.length++] = row;
  }
  stretches_ = records_ = std::move(records);
  for (const Sequence record : records_) put_in_order(record, places);
}

void Timeline::put_in_order(Sequence record, const RowPlaces& places) {
  std::size_t steps = 0, falls = 0;
  for_each_pair(record, [&](std::size_t earlier, std::size_t later) {
    ++steps;
    falls += time_at(later) < time_at(earlier);
  });
  if (falls > 0 && falls == steps) {
    std::ranges::reverse(std::span(order_).subspan(record.first, record.length));
    was_reversed_ = true;
  }
  for_each_pair(record, [&](std::size_t earlier, std::size_t later) {
    if (time_at(later) > time_at(earlier)) return;
    std::size_t same = record.first;
    while (time_at(same) != time_at(later)) ++same;
    throw InputError(
        "{}: {} at {}. Time must only rise or only fall within a sequence: sort the rows, name the "
        "column that tells sequences apart in data.sequence, or, where clocks go back, give times "
        "their offset from UTC",
        places(order_[later]), same < later ? "the same time as" : "the time is earlier than",
        places(order_[same < later ? same : earlier]));
  });
}

std::vector<double> Timeline::step_lengths(Sequence rows) const {
  std::vector<double> lengths;
  if (rows.length == 0) return lengths;
  // A file's records follow those of the files before it.
  for (const Sequence record : std::span(records_).subspan(steps_.records[rows.first])) {
    if (record.first >= rows.end()) break;
    for_each_pair(record, [&](std::size_t earlier, std::size_t later) {
      lengths.push_back((time_at(later) - time_at(earlier)) / static_cast<double>(later - earlier));
    });
  }
  return lengths;
}

void Timeline::cut_at_gaps(const SequenceRule& rule) {
  if (rule.max_gap == 0) return;
  for (const Sequence stretch : std::exchange(stretches_, {})) {
    std::size_t first = stretch.first;
    for_each_pair(stretch, [&](std::size_t earlier, std::size_t later) {
      const auto absent = absent_steps(rule, time_at(earlier), time_at(later),
                                       static_cast<double>(later - earlier));
      if (absent == 0) return;
      if (absent) {
        missing_before_.resize(order_.size());
        missing_before_[later] = static_cast<std::uint16_t>(*absent);
        return;
      }
      stretches_.push_back({first, later - first});
      first = later;
    });
    stretches_.push_back({first, stretch.end() - first});
  }
}

void Timeline::report_gaps(const RowPlaces& places, Diagnostics& diagnostics) const {
  Tally gaps, bridges;
  for (std::size_t place = 0; place < missing_before_.size(); ++place) {
    if (missing_before_[place] > 0) bridges.add([&] { return "before " + places(order_[place]); });
  }
  if (bridges)
    diagnostics.notes.push_back(bridges.describe("short gap", "bridged with the last inputs"));
  for (const Sequence stretch : stretches_) {
    const std::uint32_t row = order_[stretch.first];
    if (stretch.first > 0 && steps_.records[order_[stretch.first - 1]] == steps_.records[row]) {
      gaps.add([&] { return "before " + places(row); });
    }
  }
  if (!gaps) return;
  const std::string text = gaps.describe("gap", "in time, where a new sequence starts");
  if (4 * gaps.count() < order_.size()) return diagnostics.notes.push_back(text);
  diagnostics.warnings.push_back(
      fmt::format("{} among only {}; the steps are uneven, or longer than data.max_gap", text,
                  counted(order_.size(), "row")));
}

std::vector<Sequence> Timeline::usable_runs(Sequence stretch) const {
  const auto is_usable = [&](std::size_t place) -> bool { return steps_.usable[order_[place]]; };
  std::vector<Sequence> runs;
  append_runs(
      stretch, [&](std::size_t a, std::size_t b) { return is_usable(a) == is_usable(b); }, runs);
  std::erase_if(runs, [&](Sequence run) { return !is_usable(run.first); });
  return runs;
}

}  // namespace nnrun
