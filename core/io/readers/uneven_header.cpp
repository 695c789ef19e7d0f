#include "io/readers/uneven_header.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "base/error.hpp"
#include "data/column_names.hpp"
#include "io/readers/column_survey.hpp"
#include "io/readers/delimiter.hpp"

namespace nnrun {
namespace {

/// The cell lies in a text that starts before it.
bool is_quoted(std::string_view cell) { return !cell.empty() && *(cell.begin() - 1) == '"'; }

/// Whether in each row some comma may be a decimal mark, or part thousands.
bool may_be_split_numbers(std::span<const Record> rows) {
  const auto is_one_number = [](std::string_view left, std::string_view right) {
    const std::string joined = fmt::format("{},{}", left, right);
    return !is_quoted(left) && left.find('.') == left.npos &&
           (parse_number(joined, ',') || parse_number(joined, '.'));
  };
  return std::ranges::all_of(rows, [&](const Record& row) {
    return std::ranges::adjacent_find(row.cells, is_one_number) != row.cells.end();
  });
}

/// What a table's first column is like.
struct FirstColumn {
  FirstColumn(std::span<const Record> rows, CellKind kind) {
    std::set<std::string_view> different;
    std::vector<double> numbers;
    for (const Record& row : rows) {
      different.insert(row.cells[0]);
      counts_from_one &= row.cells[0] == std::to_string(numbers.size() + 1);
      numbers.push_back(
          parse_number(row.cells[0], '.').value_or(parse_number(row.cells[0], ',').value_or(0)));
    }
    const bool is_distinct = different.size() == rows.size();
    // R quotes its row names, and no number.
    is_quoted_as_by_r = is_distinct && kind != CellKind::date && is_quoted(rows[0].cells[0]) &&
                        !std::ranges::all_of(rows[0].cells, is_quoted);
    may_label_rows = kind == CellKind::date ||
                     (kind == CellKind::number ? std::ranges::is_sorted(numbers) : is_distinct);
  }

  bool counts_from_one = true, is_quoted_as_by_r, may_label_rows;
};

}  // namespace

void join_names_to_units(std::span<Record> rows) {
  const std::size_t width = usual_width(rows);
  const auto is_unit = [](std::string_view cell) {
    return cell.starts_with('(') || cell.starts_with('[');
  };
  for (Record& row : rows) {
    if (row.cells.size() <= width || row.has_quotes || is_unit(row.cells[0]) ||
        row.cells.size() - std::ranges::count_if(row.cells, is_unit) != width || has_value(row))
      continue;
    std::size_t count = 0;
    for (const std::string_view cell : row.cells) {
      count += !is_unit(cell);
      row.cells[count - 1] = {is_unit(cell) ? row.cells[count - 1].begin() : cell.begin(),
                              cell.end()};
    }
    row.cells = row.cells.first(width);
  }
}

std::size_t first_unnamed_column(const Record& header, std::span<const Record> data,
                                 std::span<const FileColumn> columns, char delimiter,
                                 Presence row_names, const std::string& file,
                                 Diagnostics& diagnostics) {
  const std::size_t names = header.cells.size(), width = columns.size();
  if (row_names != Presence::automatic) return row_names == Presence::present ? 0 : names;
  std::vector<Record> rows;
  std::ranges::copy_if(data, std::back_inserter(rows),
                       [&](const Record& row) { return !row.flaw && row.cells.size() >= width; });
  const std::string counts =
      fmt::format("{}:{}: {} cells, but the rows below have {}", file, header.line, names, width);
  const auto say = [&](std::size_t column, std::string_view reading) {
    diagnostics.warnings.push_back(
        fmt::format("{}, so {}; data.row_names says whether the first column is the one without "
                    "a name",
                    counts, reading));
    return column;
  };
  const std::string_view name = header.cells[0];
  const bool lacks_one = names + 1 == width;
  if (lacks_one && columns[0].kind == CellKind::date && !columns[0].is_time_of_day &&
      columns[1].is_time_of_day && names_a_time(name)) {
    diagnostics.notes.push_back(counts + ", so the date and the time of day share a name");
    return 1;
  }
  if (!rows.empty()) {
    const FirstColumn first(rows, columns[0].kind);
    const bool names_the_first = names_part_of_a_time(name) || names_an_identifier(name);
    const bool may_be_split = delimiter == ',' && may_be_split_numbers(rows);
    if (lacks_one &&
        (first.is_quoted_as_by_r || (first.counts_from_one && !names_the_first && !may_be_split)))
      return say(0, "the first column is taken as row names");
    if (!may_be_split && (names_the_first ? !first.counts_from_one : !first.may_label_rows))
      return say(names, "the last columns have no names");
  }
  throw InputError(
      "{}. Set data.row_names to true if the first column has no name, or to false if the last "
      "has none; data.skip_rows passes over titles, and data.delimiter names the delimiter",
      counts);
}

}  // namespace nnrun
