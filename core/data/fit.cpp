#include "data/fit.hpp"

#include <algorithm>
#include <cmath>
#include <future>

#include "base/error.hpp"
#include "data/outliers.hpp"
#include "data/statistics.hpp"
#include "data/tally.hpp"

namespace nnrun {
namespace {

using Kind = ScaleRule::Kind;

/// A constant input's weights are never trained, so no other value may reach them later.
constexpr double silencing_divisor = 0x1p100;
constexpr std::size_t most_class_like_values = 10;
constexpr std::size_t fewest_rows_to_judge = 20;
/// With fewer rows on either side, a flag's weights would only learn those rows' noise.
constexpr std::size_t fewest_rows_for_a_flag = 5;

Scaling span_range(const ColumnSummary& column, TargetRange range) {
  if (column.low == column.high) return {column.low - (range.low + range.high) / 2};
  const double divisor = (column.high - column.low) / (range.high - range.low);
  return {column.low - range.low * divisor, divisor};
}

Scaling fit_scaling(const ColumnSummary& column, ScaleRule rule) {
  switch (rule.kind) {
    case Kind::robust:
    case Kind::standard: return {column.mean, column.low == column.high ? 1 : column.deviation};
    case Kind::minmax: return span_range(column, {-1, 1});
    case Kind::divide: return {0, rule.divisor};
    case Kind::none: break;
  }
  return {};
}

bool needs_deviation(ScaleRule rule) {
  return rule.kind == Kind::robust || rule.kind == Kind::standard;
}
bool is_fitted(ScaleRule rule) { return needs_deviation(rule) || rule.kind == Kind::minmax; }

class SchemaFitter {
 public:
  SchemaFitter(const Table& table, const Preparation& prepared, const DataSettings& settings,
               Diagnostics& diagnostics)
      : table_(table),
        prepared_(prepared),
        parts_(prepared.arrangement.parts),
        settings_(settings),
        diagnostics_(diagnostics) {
    auto targets = std::async([&] { return summarize_targets(); });
    inputs_ = summarize_inputs();
    targets_ = targets.get();
    clipping = find_outliers(table, parts_, inputs_, targets_, settings, diagnostics);
    if (!clipping.inputs.empty()) inputs_ = summarize_inputs();
    if (!clipping.targets.empty()) targets_ = summarize_targets();
    if (prepared.image) share_within_channels(inputs_, prepared.image->channels);
  }

  std::vector<InputColumn> inputs() {
    const ScaleRule rule = settings_.scale->inputs;
    const auto rows = static_cast<std::size_t>(std::ranges::count(parts_, Part::train));
    std::vector<InputColumn> columns;
    std::vector<std::string> constant;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const ColumnSummary& summary = inputs_[i];
      const NamedColumn& named = table_.inputs.columns()[i];
      InputColumn& column = columns.emplace_back(InputColumn{named.name, summary.words});
      if (rows > 1 && summary.low == summary.high) constant.push_back(column.name);
      if (named.is_text) continue;
      column.scaling = checked(fit_scaling(summary, rule), summary, column.name);
      if (summary.count == 0 || (summary.low == summary.high && is_fitted(rule)))
        column.scaling.divisor = silencing_divisor;
      column.low = summary.low;
      column.high = summary.high;
      column.mean = summary.mean;
      if (!clipping.inputs.empty()) column.limits = clipping.inputs[i];
      column.missing_codes = prepared_.input_codes[i];
      column.has_flag = *settings_.missing == MissingRule::flag && !prepared_.image &&
                        !prepared_.series &&
                        std::min(summary.count, rows - summary.count) >= fewest_rows_for_a_flag;
    }
    if (!constant.empty()) {
      diagnostics_.notes.push_back(fmt::format("{} with at most one value in the training rows: {}",
                                               counted(constant.size(), "input"),
                                               listed_columns(constant)));
    }
    return columns;
  }

  std::vector<TargetColumn> targets(const TargetRanges& ranges) {
    const ScaleRule rule = settings_.scale->targets;
    std::vector<TargetColumn> columns;
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      const ColumnSummary& summary = targets_[i];
      const std::string& name = table_.roles.targets[i].name;
      if (summary.count == 0 && !settings_.has_start_model)
        settings_.train.refuse(
            fmt::format("column {} has no value in any training row", in_quotes(name)));
      const std::size_t layer = table_.roles.targets[i].group;
      const TargetRange* range = layer < ranges.size() && ranges[layer] ? &*ranges[layer] : nullptr;
      const Scaling scaling =
          range && is_fitted(rule) ? span_range(summary, *range) : fit_scaling(summary, rule);
      columns.push_back({name, checked(scaling, summary, name), prepared_.target_codes[i]});
      if (summary.count > 1 && summary.low == summary.high) {
        warn(
            fmt::format("the target {} is {} in every training row", in_quotes(name), summary.low));
      }
      if (range && !is_fitted(rule) &&
          (scaling.apply(summary.low) < range->low || scaling.apply(summary.high) > range->high)) {
        warn(fmt::format(
            "data.scale leaves the target {} outside the output layer's range, {} to {}",
            in_quotes(name), range->low, range->high));
      }
    }
    if (columns.size() == 1 && !settings_.task.is_set()) warn_of_classes(columns[0].name);
    return columns;
  }

  std::vector<std::string> labels() const {
    const std::vector<std::string>& words = targets_[0].words;
    if (words.empty()) settings_.train.refuse("no training row has a target");
    if (words.size() < 2 && !settings_.has_start_model) {
      settings_.train.refuse(fmt::format(
          "every training row has the class {} in column {}, so there is nothing to tell apart",
          in_quotes(words[0]), in_quotes(table_.roles.targets[0].name)));
    }
    return words;
  }

  std::vector<Limits> target_extremes() const {
    std::vector<Limits> extremes;
    extremes.reserve(targets_.size());
    for (const ColumnSummary& summary : targets_) extremes.push_back({summary.low, summary.high});
    return extremes;
  }

  std::vector<std::size_t> outlier_rows() const {
    std::vector<std::size_t> rows;
    if (settings_.scale->inputs.kind == Kind::robust)
      rows = outlying_validation_rows(table_.inputs, parts_, inputs_, prepared_.whole_inputs);
    if (settings_.scale->targets.kind == Kind::robust && !table_.has_classes()) {
      std::ranges::copy(
          outlying_validation_rows(table_.targets, parts_, targets_, prepared_.whole_targets),
          std::back_inserter(rows));
    }
    return rows;
  }

  Clipping clipping;

 private:
  void warn(std::string text) { diagnostics_.warnings.push_back(std::move(text)); }

  std::vector<ColumnSummary> summarize_inputs() const {
    return summarize(table_.inputs, parts_, needs_deviation(settings_.scale->inputs),
                     clipping.inputs);
  }

  std::vector<ColumnSummary> summarize_targets() const {
    std::vector<Part> parts(parts_.begin(), parts_.end());
    for (std::size_t row = 0; row < parts.size(); ++row) {
      if (!table_.has_target[row]) parts[row] = Part::none;
    }
    return summarize(table_.targets, parts,
                     !table_.has_classes() && needs_deviation(settings_.scale->targets),
                     clipping.targets);
  }

  Scaling checked(Scaling scaling, const ColumnSummary& summary, const std::string& name) const {
    if (!std::isfinite(summary.mean) || !std::isfinite(scaling.offset) ||
        !std::isnormal(scaling.divisor)) {
      settings_.train.refuse(fmt::format("column {} runs from {} to {}, which f64 can't scale",
                                         in_quotes(name), summary.low, summary.high));
    }
    return scaling;
  }

  /// Ratings and counts look the same, and are rightly numbers.
  void warn_of_classes(const std::string& name) {
    std::vector<double> values;
    bool class_like = table_.train_end >= fewest_rows_to_judge;
    RowStore::Cursor cursor(table_.targets.store());
    for (std::size_t row = 0; class_like && row < table_.train_end; ++row) {
      const double target = cursor.read(row)[0];
      if (std::isnan(target) || std::ranges::find(values, target) != values.end()) continue;
      values.push_back(target);
      class_like = target == std::trunc(target) && values.size() <= most_class_like_values;
    }
    if (!class_like || values.size() < 2) return;
    warn(
        fmt::format("the target {} has only {} whole values; if they are classes, set data.task = "
                    "\"classification\"",
                    in_quotes(name), values.size()));
  }

  const Table& table_;
  const Preparation& prepared_;
  std::span<const Part> parts_;
  const DataSettings& settings_;
  Diagnostics& diagnostics_;
  std::vector<ColumnSummary> inputs_, targets_;
};

}  // namespace

FittedSchema fit_schema(const Table& table, const Preparation& prepared,
                        const DataSettings& settings, const TargetRanges& target_ranges,
                        Diagnostics& diagnostics) {
  SchemaFitter fitter(table, prepared, settings, diagnostics);
  Schema schema{.task = table.roles.task,
                .missing = *settings.missing,
                .finds_codes = settings.missing_codes->empty() && !settings.is_format1,
                .missing_text = *settings.table.missing_text,
                .inputs = fitter.inputs(),
                .sequences = prepared.sequences,
                .image = prepared.image};
  if (table.has_classes()) {
    schema.targets = {{table.roles.targets[0].name}};
    schema.labels = fitter.labels();
  } else {
    schema.targets = fitter.targets(target_ranges);
  }
  for (const NamedColumn& column : table.roles.time) schema.time_columns.push_back(column.name);
  if (!table.roles.sequence.empty()) schema.sequence_column = table.roles.sequence[0].name;
  for (const NamedColumn& input : table.inputs.columns()) {
    if (input.calendar) schema.date_order = input.date_order;
  }
  if (*settings.resample) {
    schema.resampling = *settings.resample;
    if (settings.group.given()) schema.resampling.group = table.roles.group[0].name;
    for (const ColumnRef& column : *settings.ignore)
      schema.resampling.ignored.push_back(column.name);
  }
  return {std::move(schema), fitter.clipping.targets, fitter.target_extremes(),
          fitter.outlier_rows()};
}

}  // namespace nnrun
