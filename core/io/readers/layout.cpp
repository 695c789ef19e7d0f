#include "io/readers/layout.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/facts.hpp"
#include "io/readers/column_survey.hpp"
#include "io/readers/decimal_mark.hpp"
#include "io/readers/delimiter.hpp"
#include "io/readers/hash_lines.hpp"
#include "io/readers/head_finder.hpp"
#include "io/readers/preamble.hpp"
#include "io/readers/uneven_header.hpp"

namespace nnrun {
namespace {

constexpr std::size_t rows_in_sample = 1000;

using Rows = std::span<const Record>;

std::size_t last_line_of(const Record& row) {
  std::size_t line = row.line;
  for (const std::string_view cell : row.cells) {
    const auto feeds = std::ranges::count(cell, '\n');
    line += feeds > 0 ? feeds : std::ranges::count(cell, '\r');
  }
  return line;
}

/// Counts lines, since a row of units may be empty and then isn't among `rows`.
std::size_t first_row_below_units(Rows rows, const Head& head,
                                  const Setting<std::int64_t>& unit_rows, const std::string& file) {
  if (!head.header) unit_rows.refuse(file + " has no header for them to follow");
  const std::size_t last_line = last_line_of(*head.header) + static_cast<std::size_t>(*unit_rows);
  return std::ranges::upper_bound(rows, last_line, {}, &Record::line) - rows.begin();
}

/// pandas heads unnamed columns with 0, 1, 2 and so on.
bool counts_from_zero(const Record& row) {
  const auto names = row.cells.subspan(row.cells[0].empty() ? 1 : 0);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] != std::to_string(i)) return false;
  }
  return names.size() > 2;
}

bool has_fraction(const Record& row) {
  return std::ranges::any_of(row.cells, [](std::string_view cell) {
    return kind_of(cell) == CellKind::number && cell.find_first_of(".,") != cell.npos;
  });
}

void blank_out(Rows rows, const std::vector<std::string>& words) {
  for (const Record& row : rows) {
    for (const std::string& word : words) std::ranges::replace(row.cells, word, "");
  }
}

void note_preamble(std::size_t line, std::size_t count, const std::string& file,
                   Diagnostics& diagnostics) {
  diagnostics.notes.push_back(
      fmt::format("{}:{}: passed over {} above the table", file, line, counted(count, "line")));
}

void remark_on_head(Rows rows, const Head& head, const HeadFinder& finder, bool has_unit_rows,
                    const std::string& file, Diagnostics& diagnostics) {
  constexpr std::size_t most_quoted = 3;
  Rows shown = rows.first(head.rows);
  if (head.header && head.rows > most_quoted && rows[most_quoted].line < head.header->line) {
    note_preamble(rows[0].line, head.header->line - rows[0].line, file, diagnostics);
    shown = {std::ranges::lower_bound(shown, head.header->line, {}, &Record::line), shown.end()};
  }
  for (const Record& row : shown) {
    if (head.header && row.line == head.header->line) continue;
    const auto filled = std::ranges::find_if_not(row.cells, &std::string_view::empty);
    const std::string text =
        fmt::format("{}:{}: not a row of the table, so passed over: {}", file, row.line,
                    in_quotes(filled == row.cells.end() ? "" : *filled));
    if (!head.header) {
      diagnostics.warnings.push_back(text);
    } else if (row.line > head.header->line && !has_unit_rows) {
      diagnostics.notes.push_back(text + "; data.unit_rows says how many such rows there are");
    } else if (finder.was_outranked(row, *head.header)) {
      diagnostics.warnings.push_back(
          text + "; the next row has the names that are asked for, and data.skip_rows confirms it");
    } else {
      diagnostics.notes.push_back(text);
    }
  }
}

void find_columns(Layout& layout, Rows data, const HeadFinder& finder, Presence row_names,
                  const std::string& file, Diagnostics& diagnostics) {
  const std::size_t named = layout.header ? layout.header->used_width() : 0;
  const std::size_t width = std::max({finder.width(), named, std::size_t{1}});
  layout.fewest_cells = std::min(width, finder.padded_width());
  layout.columns = survey_columns(data, width, layout.fewest_cells);
  if (!layout.header) return;
  const Record& header = *layout.header;
  if (layout.fewest_cells < width) {
    diagnostics.notes.push_back(fmt::format("{}:{}: most rows end before the column {}", file,
                                            header.line,
                                            in_quotes(header.cells[layout.fewest_cells])));
  }
  layout.first_unnamed = header.cells.size() >= width
                             ? width
                             : first_unnamed_column(header, data, layout.columns, layout.delimiter,
                                                    row_names, file, diagnostics);
}

/// Of the table that starts where `records` stand.
Layout layout_from_here(RecordReader& records, const TableSettings& settings,
                        const WantedColumns& wanted, const std::string& file,
                        Diagnostics& diagnostics) {
  Layout layout{.delimiter = *settings.delimiter ? *settings.delimiter : find_delimiter(records)};
  const std::vector<Record> sample = records.sample(layout.delimiter, rows_in_sample);
  std::vector<Record> rows = without_likely_comments(sample, *settings.comments);
  if (rows.empty()) throw InputError("{}: the file has no rows", file);
  if (rows[0].flaw && rows.size() == 1)
    throw InputError("{}:{}: {}", file, rows[0].line, rows[0].flaw);

  if (layout.delimiter == ' ') join_names_to_units(rows);
  blank_out(rows, *settings.missing_text);
  HeadFinder finder(rows, layout.delimiter, wanted, file);
  const Rows comments(sample.begin(), std::ranges::find(sample, rows[0].line, &Record::line));
  Head head = finder.find(comments, *settings.header);
  const bool may_be_numbered = !head.header && !settings.header.given() &&
                               head.rows + 1 < rows.size() && counts_from_zero(rows[head.rows]);
  if (may_be_numbered && has_fraction(rows[head.rows + 1])) {
    head.header = rows[head.rows++];
    diagnostics.repair(
        fmt::format("{}:{}: 0, 1, 2... are read as the columns' names, unless "
                    "data.header = false",
                    file, head.header->line));
  }
  layout.header = head.header;
  const bool has_unit_rows =
      settings.unit_rows.given() && (layout.header || *settings.unit_rows > 0);
  if (has_unit_rows) head.rows = first_row_below_units(rows, head, settings.unit_rows, file);
  const Rows data = Rows(rows).subspan(head.rows);
  if (data.empty())
    throw InputError("{}:{}: there are no rows below this line", file, rows.back().line);
  remark_on_head(rows, head, finder, has_unit_rows, file, diagnostics);

  if (may_be_numbered && !layout.header) {
    diagnostics.warnings.push_back(
        fmt::format("{}:{}: read as data; if these numbers are names, set data.header = true", file,
                    data[0].line));
  }

  find_columns(layout, data, finder, *settings.row_names, file, diagnostics);
  layout.decimal = *settings.decimal ? *settings.decimal
                                     : find_decimal(data, layout.columns, layout.delimiter, file);
  // Rows that the sample leaves out, such as empty ones, may stand between the names and the data.
  layout.last_head_line =
      std::max(head.rows ? rows[head.rows - 1].line : 0, layout.header ? layout.header->line : 0);
  layout.first_data_line = data[0].line;
  for (const Record& row : Rows(rows).first(head.rows)) {
    if (head.header && row.line > head.header->line)
      layout.units.emplace_back(row.cells.begin(), row.cells.end());
  }
  return layout;
}

}  // namespace

Layout find_layout(RecordReader& records, const TableSettings& settings,
                   const WantedColumns& wanted, const std::string& file, Diagnostics& diagnostics) {
  records.skip_to_line(static_cast<std::size_t>(*settings.skip_rows) + 1);
  const std::set<std::string> names = folded_names(wanted.names);
  // A preamble may be so long or so odd that the first rows mislead. The names then show the way.
  const auto passes_preamble = [&](std::size_t found) {
    if (names.empty() || 2 * found > names.size() || settings.skip_rows.given() ||
        *settings.header == Presence::absent)
      return false;
    const std::size_t lines = preamble_lines(records.sampled_text(), names, found + 1);
    if (lines == 0) return false;
    note_preamble(records.line(), lines, file, diagnostics);
    records.skip_to_line(records.line() + lines);
    return true;
  };
  try {
    Diagnostics own;
    Layout layout = layout_from_here(records, settings, wanted, file, own);
    if (!passes_preamble(layout.header ? count_wanted(layout.header->cells, names) : 0)) {
      diagnostics.append(own);
      return layout;
    }
  } catch (const InputError&) {
    if (!passes_preamble(0)) throw;
  }
  return layout_from_here(records, settings, wanted, file, diagnostics);
}

}  // namespace nnrun
