#include "data/split_units.hpp"

#include <algorithm>
#include <boost/sort/spinsort/spinsort.hpp>
#include <cmath>
#include <numeric>

#include "data/huge_pages.hpp"
#include "data/statistics.hpp"

namespace nnrun {
namespace {

using Numbering = std::vector<std::uint32_t>;

/// Enough that holding out whole ones takes about the share that was asked for.
constexpr std::size_t many_sequences = 6;

Numbering counting_to(std::size_t count) {
  Numbering numbers = zeros_on_huge_pages<std::uint32_t>(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Numbers them from 0 as they appear, and returns how many there are.
std::size_t renumber(Numbering& numbers) {
  Numbering given(numbers.empty() ? 0 : std::ranges::max(numbers) + 1, UINT32_MAX);
  std::uint32_t count = 0;
  for (std::uint32_t& number : numbers) {
    if (given[number] == UINT32_MAX) given[number] = count++;
    number = given[number];
  }
  return count;
}

/// Series without a time are taken to end together.
std::vector<double> steps_from_the_end(const Table& table) {
  std::vector<double> times(table.train_end), later(table.steps.record_count);
  for (std::size_t row = times.size(); row-- > 0;) times[row] = --later[table.steps.records[row]];
  return times;
}

/// The training file's times. A row without one has that of the row above, or at the top of the
/// first that has one; only then is `filled` used.
std::span<const double> filled_times(const Table& table, std::vector<double>& filled) {
  const std::vector<double>& all = table.steps.times;
  if (all.empty()) return {};
  const auto is_missing = [](double time) { return std::isnan(time); };
  const auto times = std::span(all).first(table.train_end);
  if (std::ranges::none_of(times, is_missing)) return times;
  filled = zeros_on_huge_pages<double>(times.size());
  double above = *std::ranges::find_if_not(all, is_missing);
  for (std::size_t row = 0; row < times.size(); ++row)
    above = filled[row] = is_missing(times[row]) ? above : times[row];
  return filled;
}

/// Sets of rows that might stay whole.
struct Groups {
  enum class Kind { none, groups, sequences, files };
  Kind kind = Kind::none;
  Numbering of_row;
  std::size_t count = 0;
  std::vector<Limits> spans;  ///< In time; empty without one

  bool are_many() const {
    std::vector<std::size_t> sizes(count);
    for (const std::uint32_t group : of_row) ++sizes[group];
    return count >= many_sequences && 4 * std::ranges::max(sizes) <= of_row.size();
  }

  /// Whether most are short beside the whole, so that there are earlier and later ones.
  bool are_brief() const {
    std::vector<double> lengths;
    Limits whole = spans.front();
    for (const Limits& span : spans) {
      lengths.push_back(span.high - span.low);
      whole = {std::min(whole.low, span.low), std::max(whole.high, span.high)};
    }
    return whole.high > whole.low && 4 * quantile(lengths, 0.5) <= whole.high - whole.low;
  }

  /// As the daily files of one record do.
  bool follow_each_other() const {
    std::vector<Limits> sorted = spans;
    std::ranges::sort(sorted, {}, &Limits::low);
    const auto overlap = [](const Limits& a, const Limits& b) { return a.high > b.low; };
    return !spans.empty() && std::ranges::adjacent_find(sorted, overlap) == sorted.end();
  }
};

Groups groups_of(const Table& table, const Timeline* timeline, const DataSettings& settings,
                 std::span<const double> times) {
  const Steps& steps = table.steps;
  const auto end = static_cast<std::ptrdiff_t>(table.train_end);
  const bool is_named = !table.roles.sequence.empty();
  const bool has_sequences = is_named || table.places.origin_of(0).steps > 0;
  if (table.groups.empty() && !has_sequences && timeline == nullptr) return {};
  Groups groups{has_sequences ? Groups::Kind::sequences : Groups::Kind::files,
                {steps.records.begin(), steps.records.begin() + end}};
  if (!table.groups.empty()) {
    groups = {Groups::Kind::groups, {table.groups.begin(), table.groups.begin() + end}};
  } else if (is_named) {
    // A subject is the same in every file, unless each file counts its own few sequences.
    Numbering names = groups.of_row;
    for (std::uint32_t& record : names) record = steps.record_names[record];
    if (renumber(names) >= 3) groups.of_row = std::move(names);
  } else if (timeline != nullptr && groups.of_row.back() + 1 < many_sequences &&
             (*settings.split == SplitRule::sequences || settings.needs.has_one_prediction)) {
    for (std::uint32_t number = 0; const Sequence stretch : timeline->stretches()) {
      if (stretch.first >= table.train_end) break;
      for (const std::uint32_t row : timeline->rows_of(stretch)) groups.of_row[row] = number;
      ++number;
    }
  }
  groups.count = renumber(groups.of_row);
  if (!times.empty()) groups.spans.assign(groups.count, {HUGE_VAL, -HUGE_VAL});
  for (std::size_t row = 0; row < times.size(); ++row) {
    Limits& span = groups.spans[groups.of_row[row]];
    span = {std::min(span.low, times[row]), std::max(span.high, times[row])};
  }
  return groups;
}

/// Whether the groups are separate cases, such as patients or experiments. If not, they are a few
/// series side by side or the pieces of one record, and what is to be predicted is their future.
bool are_cases(const Groups& groups, bool has_one_prediction) {
  const bool has_time = !groups.spans.empty();
  switch (groups.kind) {
    case Groups::Kind::none: return false;
    case Groups::Kind::groups: return true;
    case Groups::Kind::sequences:
      return has_one_prediction || (has_time ? groups.are_many() : groups.count >= 3);
    case Groups::Kind::files: break;
  }
  return has_one_prediction || (groups.are_many() && !groups.follow_each_other());
}

/// Numbers the times without a sort if they are in order, or if several series stand one below the
/// other and the first has all of them.
bool number_sorted_times(std::span<const double> times, Numbering& units) {
  std::size_t row = 1;
  for (; row < times.size() && times[row] >= times[row - 1]; ++row)
    units[row] = units[row - 1] + (times[row] > times[row - 1] ? 1 : 0);
  const std::span<const double> first = times.first(row);
  for (std::size_t same = 0; row < times.size(); ++row, ++same) {
    if (same == first.size() || first[same] != times[row])
      same = std::ranges::lower_bound(first, times[row]) - first.begin();
    if (same == first.size() || first[same] != times[row]) return false;
    units[row] = units[same];
  }
  return true;
}

/// Each row's unit, numbered in the order of time. Rows of one time share theirs.
Numbering units_in_time(const Table& table, std::span<const double> times) {
  Numbering units = zeros_on_huge_pages<std::uint32_t>(table.train_end);
  if (!times.empty() && number_sorted_times(times, units)) return units;
  Numbering order = counting_to(table.train_end);
  const auto when = [&](std::uint32_t row) -> double {
    return times.empty() ? table.steps.records[row] : times[row];
  };
  // A stable sort that is quick on runs that are in order, as a table's times mostly are.
  boost::sort::spinsort(order.begin(), order.end(),
                        [&](std::uint32_t a, std::uint32_t b) { return when(a) < when(b); });
  units[order[0]] = 0;
  for (std::size_t i = 1; i < order.size(); ++i) {
    const bool is_later = times.empty() || times[order[i]] > times[order[i - 1]];
    units[order[i]] = units[order[i - 1]] + (is_later ? 1 : 0);
  }
  return units;
}

Numbering groups_in_time(Groups groups) {
  if (groups.spans.empty()) return std::move(groups.of_row);
  Numbering order = counting_to(groups.count), ranks(groups.count);
  std::ranges::stable_sort(order, {},
                           [&](std::uint32_t group) { return groups.spans[group].high; });
  for (std::uint32_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
  for (std::uint32_t& group : groups.of_row) group = ranks[group];
  return std::move(groups.of_row);
}

/// A unit that holds nothing but copies joins that of their originals.
void join_copies(const Table& table, std::span<const std::uint32_t> originals, Numbering& units) {
  if (originals.empty()) return;
  Numbering joined = counting_to(std::ranges::max(units) + 1);
  std::vector<bool> has_its_own(joined.size());
  for (std::size_t row = 0; row < units.size(); ++row) {
    if (!table.is_scored(row)) continue;
    const std::uint32_t unit = units[row], other = units[originals[row]];
    if (other >= unit) has_its_own[unit] = true;
    joined[unit] = has_its_own[unit] ? unit : other;
  }
  for (std::uint32_t& unit : joined) unit = joined[unit];
  for (std::uint32_t& unit : units) unit = joined[unit];
}

/// Units are strata by their class only if each has one. Several columns of labels have no strata,
/// so that all hold out the same rows.
std::vector<SplitUnit> describe_units(const Table& table, const DataSettings& settings,
                                      const Numbering& unit_of_row) {
  auto units = zeros_on_huge_pages<SplitUnit>(std::ranges::max(unit_of_row) + 1);
  if (!table.has_classes() || !settings.other_targets.empty()) {
    for (std::size_t row = 0; row < table.train_end; ++row)
      units[unit_of_row[row]].rows += table.is_scored(row) ? 1 : 0;
    return units;
  }
  bool are_pure = true;
  const auto add = [&](std::size_t row, std::span<const double> targets) {
    if (!table.is_scored(row)) return;
    SplitUnit& unit = units[unit_of_row[row]];
    const auto label = static_cast<std::uint32_t>(targets[0]);
    if (unit.rows++ > 0 && unit.stratum != label) are_pure = false;
    unit.stratum = label;
  };
  table.targets.store().for_each_row(add, table.train_end);
  for (SplitUnit& unit : units) unit.stratum = are_pure ? unit.stratum : 0;
  return units;
}

}  // namespace

Folds deal_folds(const Table& table, SplitPlan plan, std::span<const Part> parts,
                 std::size_t wanted, std::uint64_t seed) {
  constexpr double lone_share = 0.15, most_outputs = 1 << 20, rows_always_kept = 1000;
  for (SplitUnit& unit : plan.units) unit.rows = 0;
  double rows = 0;
  for (std::size_t row = 0; row < plan.unit_of_row.size(); ++row) {
    const bool has_weight = table.weights.empty() || table.weights[row] > 0;
    if (parts[row] != Part::train || !table.is_scored(row) || !has_weight) continue;
    ++plan.units[plan.unit_of_row[row]].rows;
    ++rows;
  }
  const auto outputs = static_cast<double>(table.has_classes() ? table.targets.words(0).size()
                                                               : table.roles.targets.size());
  const double most_share = std::max(most_outputs / outputs, rows_always_kept) / rows;
  // With few units some fold may get none, and then there are fewer.
  for (std::size_t count = wanted; count > 0; --count) {
    const double share = count == 1 ? lone_share : 1 / static_cast<double>(count);
    const auto takers = split_units(plan.units, std::vector(count, std::min(share, most_share)),
                                    plan.order(), seed);
    std::vector<bool> has_rows(count + 1);
    for (std::size_t unit = 0; unit < takers.size(); ++unit)
      has_rows[takers[unit]] = has_rows[takers[unit]] || plan.units[unit].rows > 0;
    if (std::find(has_rows.begin(), has_rows.end() - 1, false) != has_rows.end() - 1) continue;
    Folds folds{count};
    folds.of_row.resize(plan.unit_of_row.size());
    std::ranges::transform(plan.unit_of_row, folds.of_row.begin(),
                           [&](std::uint32_t unit) { return takers[unit]; });
    return folds;
  }
  return {};
}

bool needs_timeline(const Table& table, const DataSettings& settings) {
  return settings.needs.is_sequential || (*settings.split == SplitRule::sequences &&
                                          table.roles.sequence.empty() && table.groups.empty());
}

SplitPlan plan_split(const Table& table, const Timeline* timeline, const DataSettings& settings,
                     const std::function<std::span<const std::uint32_t>()>& originals) {
  const bool forecasts = *settings.task == Task::forecast;
  const bool has_series = !table.roles.sequence.empty() || table.places.origin_of(0).steps > 0;
  std::vector<double> filled;
  std::span<const double> times = filled_times(table, filled);
  if (forecasts && has_series && times.empty()) times = filled = steps_from_the_end(table);
  Groups groups = groups_of(table, timeline, settings, times);
  const bool has_one_prediction = settings.needs.has_one_prediction;
  const bool must_stay_whole = has_one_prediction || groups.kind == Groups::Kind::groups;
  const bool has_cases = forecasts ? must_stay_whole : are_cases(groups, has_one_prediction);
  // Files without a time may well be one record, so the last are held out.
  const bool cases_have_order =
      has_cases && (times.empty() ? groups.kind == Groups::Kind::files && !has_one_prediction
                                  : groups.are_brief());

  SplitPlan plan{*settings.split};
  if (plan.rule == SplitRule::automatic && has_cases) {
    plan.rule = cases_have_order ? SplitRule::time : SplitRule::sequences;
  } else if (plan.rule == SplitRule::automatic) {
    const bool has_order = !times.empty() || groups.kind != Groups::Kind::none;
    plan.rule = has_order ? SplitRule::time : SplitRule::random;
  }
  const bool is_by_time = plan.rule == SplitRule::time;
  const bool keeps_whole = must_stay_whole || plan.rule == SplitRule::sequences ||
                           (is_by_time && has_cases && (times.empty() || cases_have_order));
  if (keeps_whole) plan.noun = groups.kind == Groups::Kind::groups ? "group" : "sequence";
  if (is_by_time) {
    plan.unit_of_row =
        keeps_whole ? groups_in_time(std::move(groups)) : units_in_time(table, times);
  } else {
    plan.unit_of_row = keeps_whole ? std::move(groups.of_row) : counting_to(table.train_end);
  }
  if (keeps_whole || !is_by_time) join_copies(table, originals(), plan.unit_of_row);
  plan.units = describe_units(table, settings, plan.unit_of_row);
  return plan;
}

}  // namespace nnrun
