#include "config/data/partition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "data/copies.hpp"
#include "data/split_units.hpp"
#include "data/tally.hpp"

namespace nnrun {
namespace {

/// Below this, each member gains much from the rows that more folds leave it.
constexpr int64_t few_rows_for_folds = 2750;

std::size_t scored_training_rows(const Table& table) {
  std::size_t count = 0;
  for (std::size_t row = 0; row < table.train_end; ++row) count += table.is_scored(row);
  return count;
}

void forget_held_out_rows(Table& table, std::span<const std::uint32_t> originals,
                          const DataSettings& settings, Diagnostics& diagnostics) {
  if (originals.empty()) return;
  // For each original, a held-out copy of it.
  std::vector<std::uint32_t> twins(table.train_end);
  for (auto row = static_cast<std::uint32_t>(table.train_end); row < table.rows(); ++row) {
    if (originals[row] < table.train_end) twins[originals[row]] = row;
  }
  Tally forgotten;
  std::size_t twin = 0;
  for (std::size_t row = 0; row < table.train_end; ++row) {
    if (twins[originals[row]] == 0) continue;
    twin = twins[originals[row]];
    table.has_target[row] = false;
    forgotten.add([&] { return table.places(row) + ", as " + table.places(twin); });
  }
  if (!forgotten) return;
  if (scored_training_rows(table) == 0) {
    (twin < table.validation_end ? settings.validation : settings.test)
        .refuse(fmt::format("every training row is in {} too, so none is left to learn from. To "
                            "score the training rows, set data.replicates = true",
                            table.places.origin_of(twin).file));
  }
  diagnostics.warnings.push_back(
      forgotten.describe("training row", "left out, since the held-out data has the same") +
      "; data.replicates = true keeps them");
}

void forget_held_out_groups(Table& table, const DataSettings& settings, Diagnostics& diagnostics) {
  if (table.groups.empty()) return;
  std::vector<bool> is_held_out(std::ranges::max(table.groups) + 1);
  for (std::size_t row = table.train_end; row < table.rows(); ++row)
    is_held_out[table.groups[row]] = true;
  Tally forgotten;
  for (std::size_t row = 0; row < table.train_end; ++row) {
    if (!is_held_out[table.groups[row]] || !table.is_scored(row)) continue;
    table.has_target[row] = false;
    forgotten.add([&] { return table.places(row); });
  }
  if (!forgotten) return;
  const std::string remedy =
      fmt::format("to score later rows of known groups, {}list the column in data.ignore",
                  settings.group.given() ? "unset data.group and " : "");
  if (scored_training_rows(table) == 0) {
    settings.group.refuse(
        "every training group is in the held-out data too, so none is left to learn from; " +
        remedy);
  }
  diagnostics.warnings.push_back(
      forgotten.describe("training row", "left out, since the held-out data has the same group") +
      "; " + remedy);
}

/// Each row is the only witness of its combination of two-valued inputs.
bool is_truth_table(const Table& table, std::size_t rows) {
  const std::size_t inputs = table.inputs.columns().size();
  if (inputs > 6 || rows != std::size_t{1} << inputs) return false;
  std::vector<std::set<double>> levels(inputs);
  std::set<std::vector<double>> different;
  const auto add = [&](std::size_t, std::span<const double> values) {
    different.emplace(values.begin(), values.end());
    for (std::size_t i = 0; i < inputs; ++i) levels[i].insert(values[i]);
  };
  table.inputs.store().for_each_row(add, table.train_end);
  return different.size() == rows &&
         std::ranges::all_of(levels, [](const std::set<double>& own) { return own.size() == 2; });
}

void spare_small_table(const Table& table, DataSettings& settings, Diagnostics& diagnostics) {
  constexpr std::size_t fewest_rows = 20;
  const std::size_t rows = scored_training_rows(table);
  if (!is_truth_table(table, rows)) {
    if (rows >= fewest_rows) return;
    settings.has_few_rows = true;
  }
  const double before = settings.validation->fraction + settings.test->fraction;
  settings.folds = 0;
  settings.validation.choose({});
  settings.test.choose({});
  if (settings.validation->fraction + settings.test->fraction == before) return;
  diagnostics.warnings.push_back(
      fmt::format("the data is too small to spare any of its {}, so nothing is held out that the "
                  "job doesn't ask for",
                  counted(rows, "target row")));
}

void check_filled(Setting<Holdout>& holdout, bool has_rows, std::string_view supply,
                  Diagnostics& diagnostics) {
  if (has_rows || holdout->fraction == 0) return;
  const std::string cause = fmt::format("{}: too few to hold any out", supply);
  if (holdout.given()) holdout.refuse(cause);
  diagnostics.warnings.push_back(fmt::format("{} is 0; {}", holdout.key, cause));
  holdout.choose({});
}

void hold_out(const SplitPlan& plan, DataSettings& settings, std::vector<Part>& parts,
              Diagnostics& diagnostics) {
  settings.split.value = plan.rule;
  if (plan.rule == SplitRule::time)
    settings.split_seed.rule_out(
        "a split by time draws nothing at random; data.split = \"random\" does");
  constexpr std::array order{Part::test, Part::validation, Part::train};
  const std::array shares{settings.test->fraction, settings.validation->fraction};
  const auto takers = split_units(plan.units, shares, plan.order(), *settings.split_seed);
  for (std::size_t row = 0; row < plan.unit_of_row.size(); ++row)
    parts[row] = order[takers[plan.unit_of_row[row]]];

  const auto units = plan.units.size() - std::ranges::count(plan.units, 0U, &SplitUnit::rows);
  const std::string supply = counted(units, plan.noun);
  check_filled(settings.test, std::ranges::count(takers, 0) > 0, supply, diagnostics);
  check_filled(settings.validation, std::ranges::count(takers, 1) > 0, supply, diagnostics);
}

/// Where classes come one after another in time, the validation rows may have only new ones.
void give_back_unseen_classes(const Table& table, Setting<Holdout>& validation,
                              std::vector<Part>& parts, Diagnostics& diagnostics) {
  if (!table.has_classes() || validation.is_set() || validation->fraction == 0) return;
  std::vector<std::array<bool, 3>> parts_of_label(table.targets.words(0).size());
  table.targets.store().for_each_row([&](std::size_t row, std::span<const double> label) {
    if (table.is_scored(row))
      parts_of_label[static_cast<std::size_t>(label[0])].at(static_cast<std::size_t>(parts[row])) =
          true;
  });
  if (std::ranges::any_of(parts_of_label, [](const auto& is_in) { return is_in[0] && is_in[1]; }))
    return;
  std::ranges::replace(parts, Part::validation, Part::train);
  validation.choose({});
  diagnostics.warnings.emplace_back(
      "data.validation is 0; its rows would have only classes that training lacks");
}

}  // namespace

std::vector<Part> parts_by_source(const Table& table) {
  std::vector<Part> parts(table.train_end, Part::train);
  parts.resize(table.validation_end, Part::validation);
  parts.resize(table.rows(), Part::test);
  return parts;
}

std::vector<Part> partition_rows(Table& table, const Timeline* timeline, Job& job, Folds& folds,
                                 Diagnostics& diagnostics) {
  DataSettings& settings = job.data;
  std::optional<std::vector<std::uint32_t>> found;
  const auto originals = [&]() -> std::span<const std::uint32_t> {
    return found ? *found : found.emplace(find_originals(table, *settings.replicates));
  };
  if (table.rows() > table.train_end) {
    forget_held_out_rows(table, originals(), settings, diagnostics);
    forget_held_out_groups(table, settings, diagnostics);
  }

  const auto holds_out = [&] {
    return settings.validation->fraction + settings.test->fraction > 0;
  };
  const bool was_asked = holds_out() || settings.folds > 0 || settings.validation.is_recorded ||
                         settings.test.is_recorded;
  spare_small_table(table, settings, diagnostics);
  std::vector<Part> parts = parts_by_source(table);
  if (holds_out() || settings.folds > 0) {
    SplitPlan plan = plan_split(table, timeline, job.data, originals);
    hold_out(plan, settings, parts, diagnostics);
    // A member that had trained on later rows would hide how the model ages.
    if (settings.folds > 0 && plan.order() == SplitOrder::latest) settings.folds = 1;
    if (settings.folds > 1 && !job.ensemble.members.given() &&
        std::ranges::count(parts, Part::train) < few_rows_for_folds) {
      job.search.folds.choose(10);
      settings.folds = *job.search.folds;
    }
    if (settings.folds > 0)
      folds = deal_folds(table, std::move(plan), parts, settings.folds, *settings.split_seed);
  }
  give_back_unseen_classes(table, settings.validation, parts, diagnostics);
  if (holds_out() || folds.count > 0) return parts;
  for (SettingBase* key :
       std::initializer_list<SettingBase*>{&settings.split, &settings.split_seed}) {
    if (!was_asked || !key->given()) key->rule_out("no fraction of the training rows is held out");
  }
  return parts;
}

}  // namespace nnrun
