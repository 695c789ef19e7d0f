#include "config/data/dataset.hpp"

#include <algorithm>
#include <future>
#include <map>

#include "base/sha256.hpp"
#include "config/data/bounds.hpp"
#include "config/data/class_weights.hpp"
#include "config/data/job_reader.hpp"
#include "config/data/preparation.hpp"
#include "config/data/role_choice.hpp"
#include "config/data/start_schema.hpp"
#include "config/data/thresholds.hpp"
#include "config/data/windows.hpp"
#include "config/forecast/network.hpp"
#include "config/forecast/windows.hpp"
#include "config/system_keys.hpp"
#include "data/collect.hpp"
#include "data/input_splits.hpp"
#include "data/tally.hpp"
#include "data/target_splits.hpp"
#include "data/trend.hpp"

namespace nnrun {
namespace {

/// Such rows stay in one split, but count twice. With other columns, rows or arrays a file rightly
/// serves twice.
void warn_of_repeated_files(Dataset& dataset, const DataSettings& settings) {
  const auto is_a_view = [](const Source& source) {
    return !source.sheet.empty() || !source.columns.empty() || !source.x.empty() ||
           !source.join.empty() || !source.selection.is_all();
  };
  if (std::ranges::any_of(*settings.train, is_a_view)) return;
  std::map<std::string, const DataFile*> seen;
  for (const DataFile& file : dataset.files) {
    const auto [first, is_new] = seen.emplace(file.sha256, &file);
    if (is_new || file.key != settings.train.key) continue;
    dataset.diagnostics.warnings.push_back(fmt::format(
        "{} has the same content as {}", file.path.string(), first->second->path.string()));
  }
}

/// Each group's columns are neighbours, and the groups come in order.
std::vector<ColumnRange> ranges_of(const NamedColumns& columns, std::size_t groups,
                                   const auto& width_of) {
  std::vector<ColumnRange> ranges(groups);
  for (std::size_t i = 0; i < columns.size(); ++i) ranges[columns[i].group].width += width_of(i);
  for (std::size_t i = 1; i < groups; ++i)
    ranges[i].first = ranges[i - 1].first + ranges[i - 1].width;
  return ranges;
}

void locate_custom_columns(const Job& job, const Roles& roles, Dataset& dataset) {
  const Schema& schema = dataset.schema;
  dataset.input_ranges = ranges_of(roles.inputs, job.inputs.size(),
                                   [&](std::size_t i) { return schema.inputs[i].width(); });
  dataset.output_ranges = ranges_of(roles.targets, job.layers.size(), [&](std::size_t) {
    return schema.output_width() / schema.targets.size();
  });
}

/// As the training arrays were read. After tables, a third axis can only mean steps.
ArrayLayout query_layout(const Table& table, const Job& job) {
  const Source& first = job.data.train->front();
  if (first.layout == ArrayLayout::rows) return ArrayLayout::rows;
  const bool has_steps =
      first.layout == ArrayLayout::sequences || table.places.origin_of(0).steps > 0;
  return has_steps || (first.x.empty() && job.data.needs.is_sequential) ? ArrayLayout::sequences
                                                                        : ArrayLayout::rows;
}

void outline_splits(const Arrangement& arrangement, const Folds& folds, Dataset& dataset) {
  for (std::size_t i = 0; Split * split : {&dataset.train, &dataset.validation, &dataset.test}) {
    split->rows = arrangement.sizes[i];
    split->own_rows = split->rows - arrangement.repeats[i].size();
    split->sequences = arrangement.sequences[i++];
  }
  dataset.test_rows = arrangement.rows_of(Part::test);
  dataset.folds = folds.count;
  if (folds.count > 0) {
    for (const std::uint32_t row : arrangement.rows_of(Part::train))
      dataset.fold_of_row.push_back(folds.of_row[row]);
  }
  dataset.split_digest = Sha256()
                             .add(std::as_bytes(std::span(arrangement.parts)))
                             .add(std::as_bytes(std::span(dataset.fold_of_row)))
                             .finish();
  dataset.validation_has_context = arrangement.validation_has_context;
}

/// Hidden units level off beyond the values that they were trained on.
void keep_linear_under_a_trend(Job& job, const Table& table, const Arrangement& arrangement,
                               Diagnostics& diagnostics) {
  ModelSettings& model = job.model;
  const bool wants_units = model.hidden.is_set() || model.activation.given() ||
                           model.cell.given() || model.dropout.given() || model.norm.given() ||
                           model.residual.given() || model.initial_weights.given() ||
                           !model.conv->empty();
  if (model.feedback->empty() || job.is_simulation() || wants_units || table.has_classes() ||
      !has_trend(table, arrangement))
    return;
  model.hidden.value.clear();
  model.hidden.is_recorded = true;  // So that no default replaces it
  diagnostics.notes.emplace_back(
      "the target has a trend, which only a linear model follows beyond the training rows; "
      "model.hidden says otherwise");
}

void keep_times(const Steps& steps, const Arrangement& arrangement, Dataset& dataset) {
  if (steps.times.empty() || steps.has_compact_dates) return;
  const auto [split, part] = dataset.test.rows > 0 ? std::pair(&dataset.test, Part::test)
                             : dataset.validation.rows > 0
                                 ? std::pair(&dataset.validation, Part::validation)
                                 : std::pair(&dataset.train, Part::train);
  split->has_dates = steps.has_dates;
  split->times.reserve(split->rows);
  for (const std::uint32_t row : arrangement.rows_of(part))
    split->times.push_back(steps.times[row]);
}

}  // namespace

PreparedData::PreparedData(Job& job, const SourceReader& read, const TargetRanges& target_ranges)
    : table_(collect_rows(
          reader_for(job, read), read_options(job),
          [&](const RowReader& first, const Renames& renames) {
            if (job.start) drop_absent_columns(job, first, renames);
            return assign_roles(job, first, renames, dataset_.diagnostics);
          },
          dataset_.diagnostics)),
      prepared_(prepare(table_, job, dataset_.diagnostics)) {
  outline_splits(prepared_.arrangement, prepared_.folds, dataset_);
  keep_times(table_.steps, prepared_.arrangement, dataset_);
  table_.steps = {};  // Their memory is better used for the splits.
  if (job.start) conform_to_start(table_, job);
  fitted_ = fit_schema(table_, prepared_, job.data, target_ranges, dataset_.diagnostics);
  if (job.start) keep_start_scaling(fitted_.schema, job, dataset_.diagnostics);
  dataset_.schema = fitted_.schema;
  dataset_.schema.array_layout = query_layout(table_, job);
  dataset_.places = table_.places;
  dataset_.files = std::move(table_.files);
  job.data.task.choose(dataset_.schema.task);
  warn_of_repeated_files(dataset_, job.data);
  if (job.start) dataset_.files.push_back(job.start_file);
  if (job.is_custom()) locate_custom_columns(job, table_.roles, dataset_);
  keep_linear_under_a_trend(job, table_, prepared_.arrangement, dataset_.diagnostics);
}

Dataset PreparedData::encode(Job& job) && {
  Dataset dataset = std::move(dataset_);
  Table table = std::move(table_);
  const Arrangement arrangement = std::move(prepared_.arrangement);
  SeriesSet* series = prepared_.series.get();
  if (series != nullptr) take_targets(table, *series);
  std::future<void> targets = std::async(
      [&] { fill_targets(table, arrangement, fitted_, job.data, *job.precision, dataset); });
  series != nullptr ? take_inputs(table, dataset.schema, *series, dataset.diagnostics)
                    : fill_inputs(table, arrangement, *job.precision, dataset);
  targets.get();
  settle_bounds(job, dataset);
  check_thresholds(job.data, dataset.schema);
  dataset.on_above = thresholds_of(dataset.schema, *job.data.on_above);
  weigh_classes(job.data, *job.precision, dataset);
  if (!dataset.unseen_labels.empty()) {
    dataset.diagnostics.warnings.push_back(fmt::format(
        "no training row has {}, such as {}, so their held-out rows count as mistakes",
        counted(dataset.unseen_labels.size(), "label"), in_quotes(dataset.unseen_labels[0])));
  }
  if (series != nullptr) {
    cut_forecast_windows({prepared_.series, arrangement.parts, fitted_, table.roles.known_ahead},
                         job, dataset);
    choose_window_norm(job, fitted_.target_limits, dataset);
  }
  if (job.is_sequential()) {
    if (dataset.test.rows == 0) job.data.score_from.rule_out("there are no test rows to score");
    if (job.identifies_system()) settle_record_keys(job, dataset);
    require_scored_steps(dataset, job);
    dataset.windows = cut_into_windows(dataset.train.sequences, job, dataset.diagnostics);
  }
  return dataset;
}

}  // namespace nnrun
