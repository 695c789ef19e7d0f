#include "config/data/identifiers.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "data/column_names.hpp"

namespace nnrun {
namespace {

constexpr std::size_t fewest_rows_of_texts = 20, fewest_subjects = 6;

std::vector<double> values_of(const Table& table, std::size_t column, std::size_t rows) {
  std::vector<double> values;
  values.reserve(rows);
  table.inputs.store().for_each_row(
      [&](std::size_t, std::span<const double> row) { values.push_back(row[column]); }, rows);
  return values;
}

/// 0 unless all are whole. A text's number in its dictionary is.
std::size_t different_whole_numbers(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (!std::ranges::all_of(values, [](double value) { return value == std::floor(value); }))
    return 0;
  std::ranges::sort(values);
  return std::ranges::unique(values).begin() - values.begin();
}

/// The index of joined tables starts again with each.
bool counts_up(std::span<const double> values) {
  std::size_t steps = 0;
  for (std::size_t i = 1; i < values.size(); ++i) steps += values[i] == values[i - 1] + 1;
  return 10 * steps >= 9 * (values.size() - 1);
}

bool is_of_subjects(const Table& table, std::size_t index) {
  const NamedColumn& column = table.inputs.columns()[index];
  if (!column.is_text || !names_a_subject_or_kind(column.name)) return names_a_subject(column.name);
  return std::ranges::all_of(table.inputs.words(index), [](const std::string& word) {
    return word.empty() || word.find_first_of("0123456789") != word.npos;
  });
}

enum class Finding { input, empty, identifier, subject };

Finding judge(const Table& table, std::size_t index) {
  const NamedColumn& column = table.inputs.columns()[index];
  const std::size_t rows = table.train_end;
  if (table.inputs.is_empty(index)) return Finding::empty;
  if (table.inputs.has_overflowed(index)) return Finding::identifier;
  const bool is_subject = is_of_subjects(table, index);
  // Distinct numbers are ordinary: measurements, or a count of hours or cycles.
  const bool is_named_so = column.may_be_index || is_subject || names_an_identifier(column.name);
  const bool has_many_texts =
      rows >= fewest_rows_of_texts && 2 * table.inputs.words(index).size() > rows;
  if (!is_named_so && !has_many_texts) return Finding::input;
  const std::vector<double> values = values_of(table, index, rows);
  if (column.may_be_index && counts_up(values)) return Finding::identifier;
  const std::size_t different = different_whole_numbers(values);
  if (is_subject && different >= fewest_subjects && different < rows) return Finding::subject;
  return 2 * different > rows ? Finding::identifier : Finding::input;
}

void group_by(Table& table, std::size_t column) {
  std::unordered_map<double, std::uint32_t> numbers;
  for (const double value : values_of(table, column, table.rows())) {
    const auto next = static_cast<std::uint32_t>(numbers.size());
    table.groups.push_back(
        numbers.emplace(std::isnan(value) ? HUGE_VAL : value, next).first->second);
  }
}

}  // namespace

void remove_identifiers(Table& table, Job& job, Diagnostics& diagnostics) {
  const NamedColumns& columns = table.inputs.columns();
  std::vector<std::size_t> removed;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].calendar) {
      // Dates alone have no hour.
      if (columns[i].is_optional && table.inputs.words(i).size() < 2) removed.push_back(i);
      continue;
    }
    const Finding finding = columns[i].is_optional ? judge(table, i) : Finding::input;
    if (finding == Finding::input) continue;
    const std::string name = in_quotes(columns[i].name);
    if (removed.size() + 1 == columns.size() && !job.reads_own_past()) {
      if (finding == Finding::identifier && !columns[i].is_text) continue;  // Then it is the x.
      job.data.inputs.refuse(fmt::format("no column is left as an input: {} is {}", name,
                                         finding == Finding::empty ? "empty" : "an identifier"));
    }
    removed.push_back(i);
    if (finding == Finding::empty) {
      diagnostics.notes.push_back(fmt::format("column {} is empty, so it is no input", name));
      continue;
    }
    const bool groups = finding == Finding::subject && table.groups.empty() &&
                        table.roles.sequence.empty() && !job.data.is_format1;
    diagnostics.repair(fmt::format(
        "column {} {}, so it is no input{}; data.inputs says otherwise", name,
        finding == Finding::subject ? "names subjects" : "differs in most rows, like an identifier",
        groups ? ", and each stays in one split" : ""));
    if (!groups) continue;
    group_by(table, i);
    job.data.group.value = {columns[i].name};
    job.data.group.is_recorded = true;
  }
  table.inputs.remove(removed);
}

}  // namespace nnrun
