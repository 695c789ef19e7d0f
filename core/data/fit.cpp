#include "data/fit.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <map>

#include "base/error.hpp"
#include "data/files/unicode.hpp"
#include "data/statistics.hpp"
#include "data/tally.hpp"

namespace nnrun {
namespace {

using Kind = ScaleRule::Kind;

/// A constant input's weights are never trained, so no other value may reach them later.
constexpr double silencing_divisor = 0x1p100;
constexpr std::size_t most_class_like_values = 10;
constexpr std::size_t fewest_rows_to_judge = 20;

Scaling span_range(const ColumnSummary& column, TargetRange range) {
  if (column.low == column.high) return {column.low - (range.low + range.high) / 2};
  const double divisor = (column.high - column.low) / (range.high - range.low);
  return {column.low - range.low * divisor, divisor};
}

Scaling fit_scaling(const ColumnSummary& column, ScaleRule rule) {
  switch (rule.kind) {
    case Kind::standard: return {column.mean, column.low == column.high ? 1 : column.deviation};
    case Kind::minmax: return span_range(column, {-1, 1});
    case Kind::divide: return {0, rule.divisor};
    case Kind::none: break;
  }
  return {};
}

bool is_fitted(ScaleRule rule) { return rule.kind == Kind::standard || rule.kind == Kind::minmax; }

class SchemaFitter {
 public:
  SchemaFitter(const RawData& data, std::span<const Part> parts, const DataSettings& settings,
               Remarks& remarks)
      : data_(data), parts_(parts), settings_(settings), remarks_(remarks) {
    target_summaries_ = std::async(&SchemaFitter::summarize_targets, this);
  }

  std::vector<InputColumn> inputs() {
    const ScaleRule rule = settings_.scale->inputs;
    auto summaries = summarize(data_.inputs, parts_, rule.kind == Kind::standard);
    std::vector<InputColumn> columns;
    std::vector<std::string> constant;
    for (std::size_t i = 0; i < summaries.size(); ++i) {
      ColumnSummary& summary = summaries[i];
      InputColumn& column = columns.emplace_back(InputColumn{data_.roles.inputs[i].name});
      if (summary.count > 1 && summary.low == summary.high) constant.push_back(column.name);
      if (data_.roles.inputs[i].is_text) {
        check_words(column.name, summary);
        column.categories = std::move(summary.words);
        continue;
      }
      column = {
          column.name, {},           checked(fit_scaling(summary, rule), summary, column.name),
          summary.low, summary.high, summary.mean};
      if (summary.low == summary.high && is_fitted(rule))
        column.scaling.divisor = silencing_divisor;
    }
    warn_of_constants(constant);
    warn_of_counters();
    return columns;
  }

  std::vector<TargetColumn> targets(const TargetRanges& ranges) {
    const ScaleRule rule = settings_.scale->targets;
    const auto summaries = target_summaries_.get();
    std::vector<TargetColumn> columns;
    for (std::size_t i = 0; i < summaries.size(); ++i) {
      const ColumnSummary& summary = summaries[i];
      const std::string& name = data_.roles.targets[i].name;
      const std::size_t layer = data_.roles.targets[i].group;
      const TargetRange* range = layer < ranges.size() && ranges[layer] ? &*ranges[layer] : nullptr;
      const Scaling scaling =
          range && is_fitted(rule) ? span_range(summary, *range) : fit_scaling(summary, rule);
      columns.push_back({name, checked(scaling, summary, name)});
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
    if (columns.size() == 1 && !settings_.task.given()) warn_of_classes(columns[0].name);
    return columns;
  }

  std::vector<std::string> labels() {
    const std::string& name = data_.roles.targets[0].name;
    ColumnSummary summary = std::move(target_summaries_.get()[0]);
    if (summary.words.empty()) settings_.train.refuse("no training row has a target");
    if (summary.words.size() < 2) {
      settings_.train.refuse(fmt::format(
          "every training row has the class {} in column {}, so there is nothing to tell apart",
          in_quotes(summary.words[0]), in_quotes(name)));
    }
    check_words(name, summary);
    return std::move(summary.words);
  }

 private:
  void warn(std::string text) { remarks_.warnings.push_back(std::move(text)); }

  std::vector<ColumnSummary> summarize_targets() const {
    std::vector<Part> parts(parts_.begin(), parts_.end());
    for (std::size_t row = 0; row < parts.size(); ++row) {
      if (!data_.has_target[row]) parts[row] = Part::none;
    }
    return summarize(
        data_.targets, parts,
        data_.roles.task == Task::regression && settings_.scale->targets.kind == Kind::standard);
  }

  Scaling checked(Scaling scaling, const ColumnSummary& summary, const std::string& name) const {
    if (summary.count == 0) {
      settings_.train.refuse(
          fmt::format("column {} has no value in any training row", in_quotes(name)));
    }
    if (!std::isfinite(summary.mean) || !std::isfinite(scaling.offset) ||
        !std::isnormal(scaling.divisor)) {
      settings_.train.refuse(fmt::format("column {} runs from {} to {}, which f64 can't scale",
                                         in_quotes(name), summary.low, summary.high));
    }
    return scaling;
  }

  /// Identifiers, numbers among texts, and one thing in two spellings.
  void check_words(const std::string& name, const ColumnSummary& summary) {
    const std::size_t different = summary.words.size();
    if (different >= fewest_rows_to_judge && 2 * different > summary.count) {
      return warn(
          fmt::format("column {} has {} different texts in {} training rows, like an identifier or "
                      "free text; data.ignore leaves a column out",
                      in_quotes(name), different, summary.count));
    }
    const auto is = [](CellKind kind) {
      return [kind](const std::string& word) { return kind_of(word) == kind; };
    };
    const auto number = std::ranges::find_if(summary.words, is(CellKind::number));
    const auto text = std::ranges::find_if(summary.words, is(CellKind::text));
    if (number != summary.words.end() && text != summary.words.end() &&
        !settings_.categorical.given()) {
      warn(fmt::format(
          "column {} has numbers such as {} among texts such as {}; all are read as text",
          in_quotes(name), in_quotes(*number), in_quotes(*text)));
    }
    std::map<std::string, std::string_view> spellings;
    for (const std::string& word : summary.words) {
      const auto value = parse_number(word, '.');
      const std::string stem = word.substr(0, word.find_last_not_of(".,;") + 1);
      const auto [known, is_new] = spellings.emplace(
          value ? fmt::format("{}", *value) : folded(stem.empty() ? word : stem), word);
      if (is_new) continue;
      return warn(fmt::format("column {} has both {} and {}, which count as different",
                              in_quotes(name), in_quotes(known->second), in_quotes(word)));
    }
  }

  void warn_of_constants(const std::vector<std::string>& names) {
    constexpr std::size_t most_named = 8;
    if (names.empty()) return;
    std::string text = counted(names.size(), "input") + " with one value in all training rows: ";
    for (std::size_t i = 0; i < std::min(names.size(), most_named); ++i) {
      text += (i == 0 ? "" : ", ") + in_quotes(names[i]);
    }
    warn(text + (names.size() > most_named ? ", ..." : ""));
  }

  /// Row numbers that were exported with a table.
  void warn_of_counters() {
    constexpr std::size_t rows_to_look_at = 100;
    const NamedColumns& columns = data_.roles.inputs;
    const std::size_t rows = std::min(data_.train_end, rows_to_look_at);
    const bool are_listed = settings_.inputs.given() || !settings_.inputs.used;
    if (rows < fewest_rows_to_judge || columns.size() == 1 || are_listed) return;
    std::vector<double> previous(columns.size());
    std::vector<std::size_t> steps(columns.size());
    data_.inputs.store().for_each_row(
        [&](std::size_t, std::span<const double> values) {
          for (std::size_t i = 0; i < values.size(); ++i)
            steps[i] += values[i] == std::exchange(previous[i], values[i]) + 1;
        },
        rows);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].is_text || 10 * steps[i] < 9 * rows) continue;
      warn(fmt::format(
          "column {} counts up by one, like an identifier; data.ignore leaves a column out",
          in_quotes(columns[i].name)));
    }
  }

  void warn_of_classes(const std::string& name) {
    std::vector<double> values;
    bool class_like = data_.train_end >= fewest_rows_to_judge;
    RowStore::Cursor cursor(data_.targets.store());
    for (std::size_t row = 0; class_like && row < data_.train_end; ++row) {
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

  const RawData& data_;
  std::span<const Part> parts_;
  const DataSettings& settings_;
  Remarks& remarks_;
  std::future<std::vector<ColumnSummary>> target_summaries_;  ///< Made beside the inputs'
};

}  // namespace

Schema fit_schema(const RawData& data, std::span<const Part> parts, const DataSettings& settings,
                  const TargetRanges& target_ranges, Remarks& remarks) {
  SchemaFitter fitter(data, parts, settings, remarks);
  Schema schema{.task = data.roles.task, .missing = *settings.missing, .inputs = fitter.inputs()};
  if (schema.task == Task::classification) {
    schema.targets = {{data.roles.targets[0].name}};
    schema.labels = fitter.labels();
  } else {
    schema.targets = fitter.targets(target_ranges);
  }
  for (const NamedColumn& column : data.roles.time) schema.time_columns.push_back(column.name);
  if (!data.roles.sequence.empty()) schema.sequence_column = data.roles.sequence[0].name;
  return schema;
}

}  // namespace nnrun
