#include "config/data/start_schema.hpp"

#include <algorithm>

#include "base/facts.hpp"
#include "data/categories.hpp"
#include "data/columns.hpp"
#include "train/model.hpp"

namespace nnrun {
namespace {

void respell_as(RawColumns& columns, std::size_t column, std::span<const std::string> known) {
  std::vector<std::string> spellings = columns.words(column);
  const auto matches = match_categories(spellings, known);
  for (std::size_t i = 0; i < spellings.size(); ++i) {
    if (matches[i]) spellings[i] = known[*matches[i]];
  }
  if (spellings != columns.words(column)) columns.respell(column, spellings);
}

/// Adds the `known` ones, and returns what was there beside them. Both are sorted.
std::vector<std::string> unite(std::vector<std::string>& words,
                               std::span<const std::string> known) {
  std::vector<std::string> added;
  std::ranges::set_difference(std::exchange(words, {}), known, std::back_inserter(added));
  std::ranges::merge(known, added, std::back_inserter(words));
  return added;
}

void add_codes(std::vector<double>& codes, std::span<const double> more) {
  for (const double code : more) {
    if (std::ranges::count(codes, code) == 0) codes.push_back(code);
  }
}

std::string some_of(std::span<const std::string> words) {
  constexpr std::size_t most = 5;
  std::string text;
  for (const std::string& word : words.first(std::min(words.size(), most)))
    text += (text.empty() ? "" : ", ") + in_quotes(word);
  return words.size() > most ? fmt::format("{} and {} more", text, words.size() - most) : text;
}

void require_same_rate(const Schema& fitted, const Schema& start, const SettingBase& key) {
  constexpr double slack = 1.12;
  if (!fitted.sequences || !start.sequences) return;
  const double now = fitted.sequences->step, before = start.sequences->step;
  if (now == 0 || before == 0 || (now <= slack * before && before <= slack * now)) return;
  key.refuse(fmt::format(
      "its rows were {:.6g} apart in time, and these are {:.6g} apart (seconds, for dates). Taps "
      "and state count rows, so set data.resample",
      before, now));
}

}  // namespace

void drop_absent_columns(Job& job, const RowReader& first, const Renames& renames) {
  const ColumnFinder finder(first, renames);
  const auto is_absent = [&](const ColumnRef& it) { return !finder.find(it.name); };
  DataSettings& data = job.data;
  if (!data.time.given() && std::ranges::any_of(*data.time, is_absent)) {
    data.time.value.clear();
    data.time.is_recorded = false;
  }
  if (!data.sequence.given() && is_absent(*data.sequence)) {
    data.sequence.value = {};
    data.sequence.is_recorded = false;
  }
}

void conform_to_start(Table& table, const Job& job) {
  const Schema& start = job.start->schema;
  const SettingBase& key = job.model.start_from;
  const NamedColumns& inputs = table.inputs.columns();
  if (inputs.size() != start.inputs.size() || table.roles.targets.size() != start.targets.size()) {
    key.refuse(fmt::format(
        "the model has {} and {}, and the job {} and {}; list them in data.inputs and data.targets",
        counted(start.inputs.size(), "input"), counted(start.targets.size(), "target"),
        inputs.size(), table.roles.targets.size()));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const InputColumn& known = start.inputs[i];
    if (known.is_text() != inputs[i].is_text) {
      key.refuse(fmt::format("the model takes {} in column {}, and the job gives {}",
                             known.is_text() ? "text" : "numbers", in_quotes(inputs[i].name),
                             known.is_text() ? "numbers; list it in data.categorical" : "text"));
    }
    if (known.is_text()) respell_as(table.inputs, i, known.categories);
  }
  if (table.has_classes()) respell_as(table.targets, 0, start.labels);
}

void keep_start_scaling(Schema& fitted, const Job& job, Diagnostics& diagnostics) {
  const Schema& start = job.start->schema;
  require_same_rate(fitted, start, job.model.start_from);
  if (fitted.image != start.image)
    job.model.start_from.refuse("the model takes images of another size");
  std::string renamed;
  const auto note_name = [&](const std::string& now, const std::string& before) {
    if (now != before)
      renamed += fmt::format("{}{} for {}", renamed.empty() ? "" : ", ", now, before);
  };
  for (std::size_t i = 0; i < fitted.inputs.size(); ++i) {
    InputColumn own = std::exchange(fitted.inputs[i], start.inputs[i]);
    InputColumn& kept = fitted.inputs[i];
    note_name(own.name, std::exchange(kept.name, own.name));
    add_codes(kept.missing_codes, own.missing_codes);
    if (!kept.is_text()) {
      kept.low = std::min(kept.low, own.low);
      kept.high = std::max(kept.high, own.high);
      continue;
    }
    const std::vector<std::string> added = unite(own.categories, kept.categories);
    kept.categories = std::move(own.categories);
    if (added.empty()) continue;
    diagnostics.notes.push_back(fmt::format(
        "column {} has categories that are new to the model, and get weights that start at 0: {}",
        in_quotes(kept.name), some_of(added)));
  }
  for (std::size_t i = 0; i < fitted.targets.size(); ++i) {
    TargetColumn& own = fitted.targets[i];
    note_name(own.name, start.targets[i].name);
    own.scaling = start.targets[i].scaling;
    add_codes(own.missing_codes, start.targets[i].missing_codes);
  }
  if (const std::vector<std::string> added = unite(fitted.labels, start.labels); !added.empty())
    diagnostics.notes.push_back("classes that are new to the model get outputs of their own: " +
                                some_of(added));
  if (!renamed.empty()) diagnostics.notes.push_back("in the model's places stand " + renamed);
}

}  // namespace nnrun
