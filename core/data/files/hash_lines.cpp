#include "data/files/hash_lines.hpp"

#include <algorithm>

namespace nnrun {
namespace {

/// A spreadsheet shows this where a column is too narrow for its number.
bool is_overflow(std::string_view cell) {
  return cell.size() > 2 && cell.find_first_not_of('#') == cell.npos;
}

/// #N/A, #DIV/0!, #NAME? and the like, or an overflow with a value beside it.
bool starts_with_spreadsheet_error(const Record& record) {
  const std::string_view cell = record.cells[0];
  const auto is_value = [](std::string_view other) { return kind_of(other) == CellKind::number; };
  if (is_overflow(cell)) return std::ranges::any_of(record.cells, is_value);
  return cell.find(' ') == cell.npos &&
         (cell == "#N/A" || cell.ends_with('!') || cell.ends_with('?'));
}

bool has_values_in_place(const Record& record, std::span<const FileColumn> columns) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const CellKind kind = columns[i].kind;
    if (kind != CellKind::number && kind != CellKind::date) continue;
    if (kind_of(record.cells[i].substr(i == 0 ? 1 : 0)) == kind) return true;
  }
  return false;
}

}  // namespace

HashLine judge_hash_line(const Record& record, std::span<const FileColumn> columns,
                         Presence comments) {
  if (comments == Presence::absent) return HashLine::row;
  const bool fits = record.cells.size() >= columns.size() && record.used_width() <= columns.size();
  if (comments == Presence::present || !fits) return HashLine::comment;
  const std::string_view first = record.cells[0];
  if (starts_with_spreadsheet_error(record)) return HashLine::row;
  if (columns[0].kind == CellKind::text && first != "#" && !first.starts_with("# "))
    return HashLine::row;
  return is_overflow(first) || has_values_in_place(record, columns) ? HashLine::comment_like_a_row
                                                                    : HashLine::comment;
}

std::vector<Record> without_likely_comments(std::vector<Record> rows, Presence comments) {
  if (comments == Presence::present)
    std::erase_if(rows, [](const Record& row) { return row.starts_with_hash; });
  if (comments != Presence::automatic) return rows;
  // Where every row starts with '#', that is part of the first cell.
  const auto marked = std::ranges::count_if(rows, &Record::starts_with_hash);
  if (rows.size() - marked > 1 || (marked > 0 && !rows.back().starts_with_hash)) {
    std::erase_if(rows, [](const Record& row) {
      return row.starts_with_hash && !starts_with_spreadsheet_error(row);
    });
  }
  return rows;
}

}  // namespace nnrun
