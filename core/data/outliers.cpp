#include "data/outliers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <set>

namespace nnrun {
namespace {

/// From the others, in widths of their range.
constexpr double outlier_distance = 5;
constexpr std::size_t most_outliers = 5, fewest_values = 20;

std::size_t most_outliers_among(std::size_t values) {
  return values < fewest_values ? 0 : std::clamp<std::size_t>(values / 300, 1, most_outliers);
}

/// Spares most columns a closer look: an outlier lies 11 or more of the others' standard
/// deviations from their mean, and the few of them raise the deviation only so much.
bool may_have_outliers(const ColumnSummary& column) {
  const auto share =
      static_cast<double>(most_outliers_among(column.count)) / static_cast<double>(column.count);
  return share > 0 && column.words.empty() &&
         std::max(column.high - column.mean, column.mean - column.low) >
             8 * column.deviation / std::sqrt(1 + 100 * share);
}

/// The largest few of some values, the largest first.
struct Tail {
  struct Cell {
    double value = -HUGE_VAL;
    std::size_t row = 0;
  };
  std::array<Cell, most_outliers + 1> cells;

  void add(double value, std::size_t row) {
    for (std::size_t i = cells.size(); i > 0 && value > cells[i - 1].value; --i) {
      if (i < cells.size()) cells[i] = cells[i - 1];
      cells[i - 1] = {value, row};
    }
  }
  double gap_after(std::size_t count) const { return cells[count - 1].value - cells[count].value; }
};

struct Tails {
  Tail high, low;  ///< The low one of negated values

  std::set<std::size_t> rows(std::size_t highest, std::size_t lowest) const {
    std::set<std::size_t> all;
    for (std::size_t i = 0; i < highest; ++i) all.insert(high.cells[i].row);
    for (std::size_t i = 0; i < lowest; ++i) all.insert(low.cells[i].row);
    return all;
  }

  /// Whether these rows, and no others, hold the column's most extreme values.
  bool are(const std::set<std::size_t>& wanted) const {
    for (std::size_t highest = 0, count = wanted.size(); highest <= count; ++highest) {
      const bool are_apart = (highest == 0 || high.gap_after(highest) > 0) &&
                             (highest == count || low.gap_after(count - highest) > 0);
      if (are_apart && rows(highest, count - highest) == wanted) return true;
    }
    return false;
  }
};

struct Outliers {
  std::set<std::size_t> rows;
  Limits rest;
  bool is_high = false, is_low = false;
};

Outliers outliers_of(const Tails& tails, std::size_t most) {
  for (std::size_t count = most; count > 0; --count) {
    for (std::size_t highest = 0; highest <= count; ++highest) {
      const std::size_t lowest = count - highest;
      const Limits rest{-tails.low.cells[lowest].value, tails.high.cells[highest].value};
      const double far = outlier_distance * (rest.high - rest.low);
      if (far > 0 && (highest == 0 || tails.high.gap_after(highest) > far) &&
          (lowest == 0 || tails.low.gap_after(lowest) > far))
        return {tails.rows(highest, lowest), rest, highest > 0, lowest > 0};
    }
  }
  return {};
}

/// Of each column, in the training rows before `end`.
std::vector<Tails> tails_of(const RawColumns& columns, std::span<const Part> parts,
                            std::size_t end) {
  std::vector<Tails> tails(columns.store().width());
  const auto add = [&](std::size_t row, std::span<const double> values) {
    if (parts[row] != Part::train) return;
    for (std::size_t i = 0; i < values.size(); ++i) {
      tails[i].high.add(values[i], row);
      tails[i].low.add(-values[i], row);
    }
  };
  columns.store().for_each_row(add, end);
  return tails;
}

/// Spares long tails a pass over all rows: the first ones show how wide the others' range is at
/// least.
bool any_may_have_outliers(const RawColumns& columns, std::span<const Part> parts,
                           std::span<const ColumnSummary> summaries) {
  constexpr std::size_t first_rows = 4096;
  if (std::ranges::none_of(summaries, may_have_outliers)) return false;
  for (std::size_t i = 0; const Tails& tails : tails_of(columns, parts, first_rows)) {
    const ColumnSummary& column = summaries[i++];
    const Limits rest{-tails.low.cells.back().value, tails.high.cells.back().value};
    const double furthest = std::max(column.high - rest.high, rest.low - column.low);
    if (may_have_outliers(column) && furthest > outlier_distance * (rest.high - rest.low))
      return true;
  }
  return false;
}

/// The inputs or the targets.
struct Side {
  Side(const RawColumns& all, std::span<const Part> parts, std::span<const ColumnSummary> summaries)
      : columns(all), tails(tails_of(all, parts, SIZE_MAX)), outliers(summaries.size()) {
    for (std::size_t i = 0; i < summaries.size(); ++i) {
      if (summaries[i].words.empty())
        outliers[i] = outliers_of(tails[i], most_outliers_among(summaries[i].count));
    }
  }

  bool has_outliers() const {
    return std::ranges::any_of(outliers, [](const Outliers& it) { return !it.rows.empty(); });
  }

  const RawColumns& columns;
  std::vector<Tails> tails;
  std::vector<Outliers> outliers;
};

/// `margin` is how far beyond the others a clipped cell stays, in widths of their range.
std::vector<Limits> limits_of(const Side& side, const Side& other, double margin,
                              const RowPlaces& places, Diagnostics& diagnostics) {
  std::vector<Limits> limits;
  std::vector<std::string> names;
  std::size_t first_row = 0;
  for (std::size_t i = 0; i < side.outliers.size(); ++i) {
    const auto& [rows, rest, is_high, is_low] = side.outliers[i];
    const auto explains = [&, &own = rows](const Tails& tails) { return tails.are(own); };
    if (rows.empty() || std::ranges::any_of(other.tails, explains)) continue;
    limits.resize(side.outliers.size());
    if (is_high) limits[i].high = rest.high + margin * (rest.high - rest.low);
    if (is_low) limits[i].low = rest.low - margin * (rest.high - rest.low);
    if (names.empty()) first_row = *rows.begin();
    names.push_back(side.columns.columns()[i].name);
  }
  if (names.empty()) return limits;
  diagnostics.warnings.push_back(fmt::format(
      "a value far beyond all others in {} is clipped (the first: {}), unless data.scale = "
      "\"standard\"",
      listed_columns(names), places(first_row)));
  return limits;
}

}  // namespace

Clipping find_outliers(const Table& table, std::span<const Part> parts,
                       std::span<const ColumnSummary> inputs,
                       std::span<const ColumnSummary> targets, const DataSettings& settings,
                       Diagnostics& diagnostics) {
  const auto is_robust = [](ScaleRule rule) { return rule.kind == ScaleRule::Kind::robust; };
  const bool of_inputs =
      is_robust(settings.scale->inputs) && any_may_have_outliers(table.inputs, parts, inputs);
  const bool of_targets =
      is_robust(settings.scale->targets) && any_may_have_outliers(table.targets, parts, targets);
  if (!of_inputs && !of_targets) return {};
  auto of_y = std::async([&] { return Side(table.targets, parts, targets); });
  const Side x(table.inputs, parts, inputs), y = of_y.get();
  Clipping clipping;
  if (settings.needs.is_sequential && x.has_outliers() && y.has_outliers()) return clipping;
  // A clipped input can still be told from the others. A target would only pull the fit.
  if (of_inputs) clipping.inputs = limits_of(x, y, 1, table.places, diagnostics);
  if (of_targets) clipping.targets = limits_of(y, x, 0, table.places, diagnostics);
  return clipping;
}

std::vector<std::size_t> outlying_validation_rows(const RawColumns& columns,
                                                  std::span<const Part> parts,
                                                  std::span<const ColumnSummary> training,
                                                  std::span<const ColumnSummary> whole) {
  std::vector<std::pair<std::size_t, Limits>> suspects;
  for (std::size_t i = 0; i < training.size(); ++i) {
    const double far = outlier_distance * (training[i].high - training[i].low);
    const Limits tame{training[i].low - far, training[i].high + far};
    if (far > 0 && training[i].words.empty() &&
        (whole[i].low < tame.low || whole[i].high > tame.high))
      suspects.emplace_back(i, tame);
  }
  std::vector<std::size_t> rows;
  if (suspects.empty()) return rows;
  columns.store().for_each_row([&](std::size_t row, std::span<const double> values) {
    const auto is_outlier = [&](const auto& it) {
      return values[it.first] < it.second.low || values[it.first] > it.second.high;
    };
    if (parts[row] == Part::validation && std::ranges::any_of(suspects, is_outlier))
      rows.push_back(row);
  });
  const auto all = static_cast<std::size_t>(std::ranges::count(parts, Part::validation));
  if (rows.size() > std::min(most_outliers, all / 10)) rows.clear();
  return rows;
}

}  // namespace nnrun
