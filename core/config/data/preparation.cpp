#include "config/data/preparation.hpp"

#include <algorithm>
#include <future>

#include "base/error.hpp"
#include "config/data/binary_target.hpp"
#include "config/data/format1.hpp"
#include "config/data/identifiers.hpp"
#include "config/data/images.hpp"
#include "config/data/partition.hpp"
#include "config/data/time_choice.hpp"
#include "config/forecast/windows.hpp"
#include "data/categories.hpp"
#include "data/missing_cells.hpp"
#include "data/sequence_targets.hpp"
#include "data/split_units.hpp"

namespace nnrun {
namespace {

void leave_out_totals(Table& table, Diagnostics& diagnostics) {
  for (const std::size_t row : table.total_rows) {
    table.steps.usable[row] = false;
    diagnostics.repair(table.places(row) + ": a last row of totals is left out");
  }
}

void check_weights(const Table& table) {
  for (std::size_t row = 0; row < table.weights.size(); ++row) {
    if (!table.is_scored(row) || table.weights[row] >= 0) continue;
    throw InputError("{}: the weight in column {} is {}", table.places(row),
                     in_quotes(table.roles.weight[0].name),
                     table.weights[row] < 0 ? "negative" : "missing");
  }
}

void require_rows(const Table& table, const DataSettings& settings) {
  const auto require = [&](std::size_t first, std::size_t end, const SettingBase& source) {
    bool has_target = false, has_inputs = false;
    for (std::size_t row = first; row < end && !(has_target && has_inputs); ++row) {
      has_target |= table.has_target[row];
      has_inputs |= table.steps.usable[row];
    }
    if (first == end || (has_target && has_inputs)) return;
    source.refuse(fmt::format("{} has no usable row: each lacks {}",
                              table.places.origin_of(first).file,
                              has_target ? "an input, and data.missing is \"drop\"" : "a target"));
  };
  require(0, table.train_end, settings.train);
  require(table.train_end, table.validation_end, settings.validation);
  require(table.validation_end, table.rows(), settings.test);
}

void check_code_names(const Table& table, const DataSettings& settings) {
  const Setting<MissingCodes>& listed = settings.missing_codes;
  for (const auto& entry : *listed) {
    const auto has_it = [&](const RawColumns& columns) {
      return std::ranges::count(columns.columns(), entry.first, &NamedColumn::name) > 0;
    };
    if (!entry.first.empty() && !has_it(table.inputs) && !has_it(table.targets) &&
        !settings.is_other_target(entry.first))
      listed.refuse(in_quotes(entry.first) + " is neither an input nor a target");
  }
}

/// Only the training rows tell what a column's codes are, so this follows the split.
void find_missing_codes(Table& table, std::span<const Part> parts, const Job& job,
                        Preparation& prepared, Diagnostics& diagnostics) {
  const auto blank = [&](RawColumns& columns, std::span<const ColumnSummary> whole,
                         ColumnCodes& kept) {
    FoundCodes found = find_codes(columns, parts, whole);
    report_codes(columns, found.all, diagnostics);
    kept = std::move(found.of_training);
    return blank_codes(columns, found.all);
  };
  if (!table.has_classes() && blank(table.targets, prepared.whole_targets, prepared.target_codes)) {
    const std::vector<bool> is_left = rows_with_targets(table, is_empty_label);
    for (std::size_t row = 0; row < table.rows(); ++row)
      table.has_target[row] = table.has_target[row] && is_left[row];
  }
  if (blank(table.inputs, prepared.whole_inputs, prepared.input_codes))
    drop_incomplete_rows(table, job.data, diagnostics);
}

/// All that needs no split.
void clean(Table& table, Job& job, Preparation& prepared, Diagnostics& diagnostics) {
  leave_out_totals(table, diagnostics);
  check_code_names(table, job.data);
  ask_about_words_among_numbers(table, job.data, diagnostics);
  remove_identifiers(table, job, diagnostics);
  settle_categories(table, job.data, diagnostics);
  prepared.input_codes = listed_codes(table.inputs, *job.data.missing_codes);
  prepared.target_codes = listed_codes(table.targets, *job.data.missing_codes);
  blank_codes(table.inputs, prepared.input_codes);
  blank_codes(table.targets, prepared.target_codes);
  find_binary_target(table, job, diagnostics);
  table.has_target = rows_with_targets(table, is_empty_label);
  drop_incomplete_rows(table, job.data, diagnostics);
  require_rows(table, job.data);
  check_weights(table);
}

}  // namespace

Preparation prepare(Table& table, Job& job, Diagnostics& diagnostics) {
  if (table.train_end == 0) job.data.train.refuse("it has no rows");
  Preparation prepared;
  std::vector<Part> parts;
  if (job.data.is_format1) parts = format1_parts(table, job);
  read_named_time(table, job, diagnostics);
  const bool has_time = find_time(table, job, diagnostics);
  clean(table, job, prepared, diagnostics);
  prepared.image = find_image(table, job);
  if (!parts.empty()) warn_of_format1_leaks(table, parts, job, has_time, diagnostics);

  std::optional<Timeline> timeline;
  if (job.is_forecast()) {
    prepared.series =
        series_of(table, timeline.emplace(table.steps, table.places), job, diagnostics);
  } else if (needs_timeline(table, job.data)) {
    const SequenceRule rule =
        settle_gaps(table, timeline.emplace(table.steps, table.places), job, diagnostics);
    if (rule.one_prediction) gather_sequence_targets(table, *timeline, diagnostics);
    if (job.is_sequential()) prepared.sequences = rule;
  }
  if (table.steps.times.empty() && job.data.max_gap.used)
    job.data.max_gap.rule_out("there is no data.time to find gaps in");
  job.data.max_gap.used &= timeline || job.data.max_gap.given();

  auto whole_inputs = std::async([&] { return summarize(table.inputs, {}, false); });
  if (!table.has_classes()) prepared.whole_targets = summarize(table.targets, {}, false);
  if (parts.empty())
    parts =
        partition_rows(table, timeline ? &*timeline : nullptr, job, prepared.folds, diagnostics);
  prepared.whole_inputs = whole_inputs.get();
  if (job.data.missing_codes->empty()) find_missing_codes(table, parts, job, prepared, diagnostics);

  if (prepared.sequences) {
    bridge_holes(table.inputs, *timeline, prepared.sequences->max_hole, table.places, table.steps,
                 diagnostics);
  }
  // Rows with what is known ahead rightly have no target yet.
  if (table.roles.known_ahead.empty()) report_missing_targets(table, job.data, diagnostics);
  if (prepared.series) {
    timeline.reset();  // Its windows are cut from the series.
  } else {
    report_missing_inputs(incomplete_rows(table.inputs, table.steps, table.places), diagnostics);
  }
  prepared.arrangement =
      arrange_rows(table, std::move(parts), timeline ? &*timeline : nullptr, job.data, diagnostics);
  return prepared;
}

}  // namespace nnrun
