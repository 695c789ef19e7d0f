#include "data/partition.hpp"

#include <fmt/core.h>
#include <nnrun/math.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/tally.hpp"

namespace nnrun {
namespace {

constexpr std::size_t many_sequences = 10;

/// How many rows or sequences of one class, or of all, are still to be held out.
struct Quota {
  std::size_t validation = 0, test = 0;

  Part next() const {
    return test > 0 ? Part::test : validation > 0 ? Part::validation : Part::train;
  }

  Part take() {
    const Part part = next();
    if (part != Part::train) --(part == Part::test ? test : validation);
    return part;
  }
};

std::size_t share_of(std::size_t rows, double fraction) {
  return static_cast<std::size_t>(std::round(fraction * static_cast<double>(rows)));
}

/// Rounds running totals, so that the classes' quotas add up to the whole's. Each part gets a row
/// of the class where there are enough: training first, then validation.
Quota quota_of(std::size_t rows, std::size_t rows_before, const DataSettings& settings) {
  const auto wanted = [&](double fraction) -> std::size_t {
    if (fraction == 0 || rows == 0) return 0;
    const std::size_t share =
        share_of(rows_before + rows, fraction) - share_of(rows_before, fraction);
    return std::max<std::size_t>(share, 1);
  };
  Quota quota{wanted(settings.validation->fraction), wanted(settings.test->fraction)};
  while (rows > 0 && quota.validation + quota.test >= rows) {
    --(quota.test >= quota.validation ? quota.test : quota.validation);
  }
  return quota;
}

/// Of the training sources' rows that have a target; none for regression.
std::vector<std::uint32_t> classes_of_rows(const RawData& data) {
  if (data.roles.task != Task::classification) return {};
  std::vector<std::uint32_t> classes(data.train_end);
  data.targets.store().for_each_row(
      [&](std::size_t row, std::span<const double> label) {
        if (data.has_target[row]) classes[row] = static_cast<std::uint32_t>(label[0]);
      },
      classes.size());
  return classes;
}

/// Rows without a target don't count, and go with the next row that has one.
void split_by_time(const RawData& data, const Timeline* timeline, const DataSettings& settings,
                   std::vector<Part>& parts) {
  std::vector<std::uint32_t> order(data.train_end);
  std::iota(order.begin(), order.end(), 0);
  if (timeline) std::copy_n(timeline->order().begin(), order.size(), order.begin());
  std::erase_if(order, [&](std::uint32_t row) { return !data.steps.usable[row]; });
  if (const std::vector<double>& times = data.steps.times; !times.empty()) {
    std::ranges::sort(order, {}, [&](std::uint32_t row) { return std::pair(times[row], row); });
  }
  const auto has_target = [&](std::uint32_t row) -> bool { return data.has_target[row]; };
  Quota quota = quota_of(std::ranges::count_if(order, has_target), 0, settings);
  std::ranges::reverse(order);
  Part part = quota.next();
  for (const std::uint32_t row : order) parts[row] = part = has_target(row) ? quota.take() : part;
}

/// Gives the rows of each sequence the part of its last row, which holds its answer.
void keep_sequences_whole(const Timeline& timeline, std::vector<Part>& parts) {
  for (const Sequence stretch : timeline.stretches()) {
    const std::vector<Sequence> runs = timeline.usable_runs(stretch);
    if (runs.empty()) continue;
    const Part part = parts[timeline.rows_of(runs.back()).back()];
    for (const std::uint32_t row : timeline.rows_of(stretch)) parts[row] = part;
  }
}

/// A part for each of `count` rows or sequences, keeping the shares of their `classes`, if any.
std::vector<Part> draw_parts(const RawData& data, std::size_t count,
                             std::span<const std::uint32_t> classes, const DataSettings& settings) {
  const std::vector<std::string> labels =
      data.roles.task == Task::classification ? data.targets.words(0) : std::vector<std::string>(1);
  std::vector<std::size_t> sizes(labels.size()), by_label(labels.size());
  if (classes.empty()) sizes[0] = count;
  for (const std::uint32_t label : classes) ++sizes[label];
  std::iota(by_label.begin(), by_label.end(), 0);
  std::ranges::sort(by_label, [&](std::size_t a, std::size_t b) { return labels[a] < labels[b]; });
  std::vector<Quota> quotas(labels.size());
  std::size_t to_hold_out = 0;
  for (std::size_t rows_before = 0; const std::size_t label : by_label) {
    quotas[label] = quota_of(sizes[label], rows_before, settings);
    rows_before += sizes[label];
    to_hold_out += quotas[label].validation + quotas[label].test;
  }

  constexpr std::int32_t purpose = 0x53504C54;  // "SPLT": no other use of a seed draws these.
  const std::uint64_t seed = *settings.split_seed;
  const std::int32_t key =
      nnrun_random(static_cast<std::int32_t>(seed), static_cast<std::int32_t>(seed >> 32), purpose);
  const auto size = static_cast<std::int32_t>(count);
  std::vector<Part> parts(count, Part::train);
  for (std::int32_t position = 0; to_hold_out > 0; ++position) {
    const auto row = static_cast<std::size_t>(nnrun_shuffle(key, position, size));
    parts[row] = quotas[classes.empty() ? 0 : classes[row]].take();
    to_hold_out -= parts[row] != Part::train;
  }
  return parts;
}

/// What a split by sequences keeps together, among the training sources' rows: whole records where
/// there are many, else what lies between their gaps. Only those with a target count.
std::vector<Sequence> units_to_split(const RawData& data, const Timeline& timeline) {
  const auto record_at = [&](std::size_t place) {
    return data.steps.records[timeline.order()[place]];
  };
  std::vector<Sequence> units;
  append_runs(
      {0, data.train_end},
      [&](std::size_t a, std::size_t b) { return record_at(a) == record_at(b); }, units);
  if (units.size() < many_sequences) units = timeline.stretches();
  std::erase_if(units, [&](Sequence unit) {
    return unit.first >= data.train_end ||
           std::ranges::none_of(timeline.rows_of(unit),
                                [&](std::uint32_t row) { return data.is_scored(row); });
  });
  return units;
}

/// Enough, and none so long that the held-out share would be a matter of luck.
bool are_many(std::span<const Sequence> units) {
  std::size_t rows = 0, longest = 0;
  for (const Sequence unit : units) {
    rows += unit.length;
    longest = std::max(longest, unit.length);
  }
  return units.size() >= many_sequences && 4 * longest <= rows;
}

void split_by_sequences(const RawData& data, const Timeline& timeline,
                        std::span<const Sequence> units, const Job& job, std::vector<Part>& parts) {
  std::vector<std::uint32_t> classes(units.size());
  if (*job.model.readout != Readout::step && data.roles.task == Task::classification) {
    const std::vector<std::uint32_t> of_rows = classes_of_rows(data);
    std::ranges::transform(units, classes.begin(), [&](Sequence unit) {
      const auto rows = timeline.rows_of(unit);
      return of_rows[*std::ranges::find_if(rows,
                                           [&](std::uint32_t row) { return data.is_scored(row); })];
    });
  }
  const std::vector<Part> drawn = draw_parts(data, units.size(), classes, job.data);
  for (std::size_t i = 0; i < units.size(); ++i) {
    for (const std::uint32_t row : timeline.rows_of(units[i])) parts[row] = drawn[i];
  }
}

void check_filled(Setting<Holdout>& holdout, bool has_rows, std::string_view supply,
                  Remarks& remarks) {
  if (has_rows || holdout->fraction == 0) return;
  const std::string cause =
      fmt::format("{}: too few, or too few of each class, to hold any out", supply);
  if (holdout.given()) holdout.refuse(cause);
  remarks.warnings.push_back(fmt::format("{} is 0; {}", holdout.key, cause));
  holdout.choose({});
}

void hold_out(const RawData& data, const Timeline* timeline, Job& job, std::vector<Part>& parts,
              Remarks& remarks) {
  DataSettings& settings = job.data;
  const bool one_answer = *job.model.readout != Readout::step;
  const auto units = timeline ? units_to_split(data, *timeline) : std::vector<Sequence>();
  if (*settings.split == SplitRule::automatic) {
    settings.split.value = !timeline                       ? SplitRule::random
                           : one_answer || are_many(units) ? SplitRule::sequences
                                                           : SplitRule::time;
  }
  if (!timeline && settings.sequence.given() && !settings.split.given()) {
    remarks.warnings.push_back(
        "without taps or state, rows of one sequence fall into different splits; data.split = "
        "\"sequences\" keeps them together");
  }
  const bool by_sequences = timeline && *settings.split == SplitRule::sequences;
  if (by_sequences) {
    split_by_sequences(data, *timeline, units, job, parts);
  } else if (*settings.split == SplitRule::time) {
    settings.split_seed.rule_out("a split by time draws nothing at random");
    split_by_time(data, timeline, settings, parts);
    if (timeline && one_answer) keep_sequences_whole(*timeline, parts);
  } else {
    std::ranges::copy(draw_parts(data, data.train_end, classes_of_rows(data), settings),
                      parts.begin());
  }
  const std::string supply = by_sequences || one_answer ? counted(units.size(), "sequence")
                                                        : counted(data.train_end, "row");
  const auto has = [&](Part part) { return std::ranges::find(parts, part) != parts.end(); };
  check_filled(settings.validation, has(Part::validation), supply, remarks);
  check_filled(settings.test, has(Part::test), supply, remarks);
}

}  // namespace

std::vector<Part> partition_rows(const RawData& data, const Timeline* timeline, Job& job,
                                 Remarks& remarks) {
  DataSettings& settings = job.data;
  std::vector<Part> parts(data.train_end, Part::train);
  parts.resize(data.validation_end, Part::validation);
  parts.resize(data.rows(), Part::test);
  if (settings.validation->fraction == 0 && settings.test->fraction == 0) {
    constexpr std::string_view reason = "no fraction of the training rows is held out";
    settings.split.rule_out(reason);
    settings.split_seed.rule_out(reason);
  } else {
    hold_out(data, timeline, job, parts, remarks);
  }
  for (std::size_t row = 0; row < parts.size(); ++row) {
    if (!data.steps.usable[row]) parts[row] = Part::none;
  }
  return parts;
}

}  // namespace nnrun
