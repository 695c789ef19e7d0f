#include "data/missing_cells.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "base/error.hpp"

namespace nnrun {
namespace {

constexpr auto is_nan = [](double value) { return std::isnan(value); };

std::string first_gap(const RawColumns& columns, std::span<const double> values, std::size_t row,
                      const RowPlaces& places) {
  const auto column = std::ranges::find_if(values, is_nan) - values.begin();
  return fmt::format("{}, column {}", places(row), in_quotes(columns.columns()[column].name));
}

struct HeldValue {
  std::uint32_t row, column;
  double value;
};

}  // namespace

IncompleteRows incomplete_rows(const RawColumns& inputs, const Steps& steps,
                               const RowPlaces& places) {
  IncompleteRows found;
  if (inputs.is_complete()) return found;
  inputs.store().for_each_row([&](std::size_t row, std::span<const double> values) {
    if (!steps.usable[row] || std::ranges::none_of(values, is_nan)) return;
    found.marks.resize(steps.usable.size());
    found.marks[row] = true;
    found.tally.add([&] { return first_gap(inputs, values, row, places); });
  });
  return found;
}

void bridge_holes(RawColumns& inputs, const Timeline& timeline, std::size_t max_hole,
                  const RowPlaces& places, const Steps& steps, Diagnostics& diagnostics) {
  if (max_hole == 0) return;
  const std::vector<bool> is_incomplete = incomplete_rows(inputs, steps, places).marks;
  if (is_incomplete.empty()) return;
  const std::size_t width = inputs.columns().size();
  const auto held = std::make_shared<std::vector<HeldValue>>();
  RowStore::Cursor cursor(inputs.store());
  std::vector<double> last(width);
  std::vector<std::size_t> ages(width);
  for (const Sequence stretch : timeline.stretches()) {
    const auto rows = timeline.rows_of(stretch);
    std::ranges::fill(ages, max_hole);
    for (std::size_t step = 0; step < rows.size(); ++step) {
      const bool precedes_a_hole = step + 1 < rows.size() && is_incomplete[rows[step + 1]];
      if (!is_incomplete[rows[step]] && !precedes_a_hole) continue;
      const std::span<const double> values = cursor.read(rows[step]);
      for (std::uint32_t i = 0; i < width; ++i) {
        if (!is_nan(values[i])) {
          last[i] = values[i];
          ages[i] = 0;
        } else if (ages[i]++ < max_hole) {
          held->push_back({rows[step], i, last[i]});
        }
      }
    }
  }
  if (held->empty()) return;
  std::ranges::stable_sort(*held, {}, &HeldValue::row);
  diagnostics.notes.push_back(fmt::format("{} filled with the input's last value (the first: {})",
                                          counted(held->size(), "missing cell"),
                                          places(held->front().row)));
  const auto fill = [held](std::size_t row, double* values) {
    for (const HeldValue& it : std::ranges::equal_range(*held, row, {}, &HeldValue::row))
      values[it.column] = it.value;
  };
  inputs.store().edit(fill, width);
}

std::vector<bool> rows_with_targets(const Table& table,
                                    bool (*is_missing_label)(std::string_view)) {
  std::vector<bool> has_target(table.rows(), true), is_label;
  if (!table.has_classes() && table.targets.is_complete()) return has_target;
  for (const std::string& word : table.targets.words(0))
    is_label.push_back(!is_missing_label(word));
  table.targets.store().for_each_row([&](std::size_t row, std::span<const double> values) {
    has_target[row] = !std::ranges::all_of(values, is_nan) &&
                      (!table.has_classes() || is_label[static_cast<std::size_t>(values[0])]);
  });
  return has_target;
}

void drop_incomplete_rows(Table& table, const DataSettings& settings, Diagnostics& diagnostics) {
  const MissingRule rule = *settings.missing;
  if (rule != MissingRule::drop && rule != MissingRule::error) return;
  // A row without a target is left out anyway, unless it is a step.
  for (std::size_t row = 0; row < table.rows() && !settings.needs.is_sequential; ++row)
    table.steps.usable[row] = table.is_scored(row);
  const IncompleteRows found = incomplete_rows(table.inputs, table.steps, table.places);
  if (!found.tally) return;
  if (rule == MissingRule::error)
    settings.missing.refuse(found.tally.describe("row", "with a missing input"));
  for (std::size_t row = 0; row < table.rows(); ++row)
    table.steps.usable[row] = table.steps.usable[row] && !found.marks[row];
  diagnostics.warnings.push_back(
      fmt::format("{}, as data.missing = \"drop\" asks{}. The default keeps such rows",
                  found.tally.describe("row", "with a missing input left out"),
                  settings.needs.is_sequential ? "; each ends a sequence" : ""));
}

void report_missing_targets(const Table& table, const DataSettings& settings,
                            Diagnostics& diagnostics) {
  if (settings.needs.has_one_prediction) return;
  Tally none, some;
  const std::vector<bool> has_target = rows_with_targets(table, is_empty_label);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const bool is_padding = !table.steps.usable[row] && table.places.origin_of(row).steps > 0;
    if (!has_target[row] && !is_padding) none.add([&] { return table.places(row); });
  }
  if (table.targets.columns().size() > 1 && !table.targets.is_complete()) {
    table.targets.store().for_each_row([&](std::size_t row, std::span<const double> values) {
      if (table.is_scored(row) && std::ranges::any_of(values, is_nan))
        some.add([&] { return first_gap(table.targets, values, row, table.places); });
    });
  }
  if (none) {
    diagnostics.warnings.push_back(
        none.describe("row", settings.needs.is_sequential
                                 ? "without a target, stepped through but not learned or scored"
                                 : "without a target left out"));
  }
  if (some) {
    diagnostics.warnings.push_back(
        some.describe("row", "with some targets missing; those cells are not learned or scored"));
  }
}

void report_missing_inputs(const IncompleteRows& rows, Diagnostics& diagnostics) {
  if (!rows.tally) return;
  diagnostics.notes.push_back(
      rows.tally.describe("row", "with a missing input filled with the training mean"));
}

}  // namespace nnrun
