#include "io/readers/hash_lines.hpp"

#include <algorithm>

#include "io/readers/column_survey.hpp"

namespace nnrun {
namespace {

/// A spreadsheet shows this where a column is too narrow for its number.
bool is_overflow(std::string_view cell) {
  return cell.size() > 2 && cell.find_first_not_of('#') == cell.npos;
}

/// #N/A, #DIV/0!, #NAME? and the like.
bool is_spreadsheet_error(std::string_view cell) {
  return cell.find(' ') == cell.npos &&
         (cell == "#N/A" || cell.ends_with('!') || cell.ends_with('?'));
}

/// Behind the first cell, the columns of values have some, and no word.
bool goes_on_like_a_row(const Record& record, std::span<const FileColumn> columns) {
  bool has_values = false;
  for (std::size_t i = 1; i < columns.size(); ++i) {
    if (!is_value(columns[i].kind)) continue;
    const CellKind kind = kind_of(record.cells[i]);
    if (kind == CellKind::text) return false;
    has_values |= is_value(kind);
  }
  return has_values;
}

/// Where the data has identifiers such as #12, only its head lacks the '#'.
bool hashes_start_the_data(std::span<const Record> rows) {
  if (rows.empty() || !rows.back().starts_with_hash) return false;
  const auto marked = std::ranges::count_if(rows, &Record::starts_with_hash);
  const auto unmarked = std::ssize(rows) - marked;
  const auto is_other_data = [](const Record& row) {
    return !row.starts_with_hash && has_value(row);
  };
  return unmarked <= 1 || (marked > unmarked && std::ranges::none_of(rows, is_other_data));
}

}  // namespace

HashLine judge_hash_line(const Record& record, std::span<const FileColumn> columns,
                         Presence comments) {
  if (comments == Presence::absent) return HashLine::row;
  const bool fits = record.cells.size() >= columns.size() && record.used_width() <= columns.size();
  if (comments == Presence::present || !fits) return HashLine::comment;
  const std::string_view first = record.cells[0];
  if (is_spreadsheet_error(first)) return HashLine::row;
  const bool is_like_a_row = goes_on_like_a_row(record, columns);
  if (is_value(columns[0].kind) && is_overflow(first) && is_like_a_row) return HashLine::row;
  const std::size_t hashes = std::min(first.find_first_not_of('#'), first.size());
  const bool is_word = hashes < first.size() && first[hashes] != ' ';
  if (columns[0].kind == CellKind::text && is_word) return HashLine::row;
  const bool may_be_value =
      is_value(kind_of(first.substr(hashes))) || is_overflow(record.cells[columns.size() - 1]);
  return is_like_a_row || may_be_value ? HashLine::comment_like_a_row : HashLine::comment;
}

std::vector<Record> without_likely_comments(std::vector<Record> rows, Presence comments) {
  const bool is_automatic = comments == Presence::automatic;
  if (comments == Presence::absent || (is_automatic && hashes_start_the_data(rows))) return rows;
  std::erase_if(rows, [&](const Record& row) {
    return row.starts_with_hash && !(is_automatic && is_spreadsheet_error(row.cells[0]));
  });
  return rows;
}

}  // namespace nnrun
