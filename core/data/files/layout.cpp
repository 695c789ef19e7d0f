#include "data/files/layout.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "base/error.hpp"
#include "data/files/decimal_mark.hpp"
#include "data/files/delimiter.hpp"
#include "data/files/hash_lines.hpp"
#include "data/files/unicode.hpp"

namespace nnrun {
namespace {

constexpr std::size_t rows_in_sample = 1000;

using Rows = std::span<const Record>;

std::size_t filled_cells(const Record& row) {
  return row.cells.size() - std::ranges::count(row.cells, std::string_view());
}

bool is_bracketed(std::string_view cell) { return cell.starts_with('[') || cell.starts_with('('); }

bool is_units_or_rule(const Record& row) {
  return std::ranges::all_of(row.cells, [](std::string_view cell) {
    return is_bracketed(cell) || cell.find_first_not_of("-=_*#+:") == cell.npos;
  });
}

/// Each column is what most of its cells are.
std::vector<FileColumn> survey_columns(Rows rows, std::size_t width) {
  std::vector<std::array<std::size_t, 4>> counts(width);
  for (const Record& row : rows) {
    if (row.flaw || row.cells.size() < width) continue;
    for (std::size_t i = 0; i < width; ++i) ++counts[i][static_cast<int>(kind_of(row.cells[i]))];
  }
  std::vector<FileColumn> columns;
  for (const auto& [missing, numbers, dates, texts] : counts) {
    const std::size_t filled = numbers + dates + texts;
    const CellKind kind = filled == 0                            ? CellKind::missing
                          : numbers >= dates && numbers >= texts ? CellKind::number
                          : dates >= texts                       ? CellKind::date
                                                                 : CellKind::text;
    columns.push_back({.kind = kind, .is_nearly_empty = missing > 20 * filled});
  }
  return columns;
}

/// In a table of a few rows the head may outnumber the data. All rows, if there is no such head.
Rows below_a_head_of_words(Rows rows) {
  constexpr std::size_t longest_head = 6;
  const auto has_value = [](const Record& row) {
    return std::ranges::any_of(row.cells, [](std::string_view cell) {
      return kind_of(cell) == CellKind::number || kind_of(cell) == CellKind::date;
    });
  };
  const Rows data(std::find_if_not(rows.rbegin(), rows.rend(), has_value).base(), rows.end());
  return !data.empty() && rows.size() - data.size() <= longest_head ? data : rows;
}

/// Tells the rows above the data from the data, by the columns that hold numbers or dates.
class HeadFinder {
 public:
  HeadFinder(Rows rows, std::span<const std::string> wanted_names, const std::string& file)
      : rows_(rows), file_(file) {
    for (const std::string& name : wanted_names) wanted_.insert(folded(name));
    wanted_.erase("");
    const std::size_t usual = usual_width(rows);
    for (const Record& row : rows) {
      if (row.cells.size() == usual) width_ = std::max(width_, row.used_width());
    }
    columns_ = survey_columns(below_a_head_of_words(rows), width_);
    value_columns_ = std::ranges::count_if(columns_, holds_values);
    usual_ = usual;
  }

  std::size_t width() const { return width_; }

  /// The first row that is plainly data. In a table of text alone, the one after the first full
  /// row.
  std::size_t first_data_row() const {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (!fits(rows_[i])) continue;
      if (value_columns_ == 0 && 2 * filled_cells(rows_[i]) > width_) return i + 1;
      if (count(rows_[i]).words == 0 && count(rows_[i]).values > 0) return i;
    }
    return std::min<std::size_t>(1, rows_.size());
  }

  /// The row of names among those above the data: the one with the most wanted names, or else the
  /// fullest, and one without numbers if possible.
  std::optional<std::size_t> header_row(char delimiter) const {
    std::optional<std::size_t> best;
    Rank best_rank;
    for (std::size_t i = 0, end = first_data_row(); i < end; ++i) {
      if (!can_be_header(rows_[i])) continue;
      // Of two equal neighbours the second holds units, unless the first may be a sentence.
      const bool follows = best && rows_[i].line == rows_[*best].line + 1 && delimiter != ' ';
      const Rank rank = rank_as_header(rows_[i]);
      if (best && (rank < best_rank || (rank == best_rank && follows))) continue;
      best = i;
      best_rank = rank;
    }
    return best;
  }

  bool can_be_header(const Record& row) const {
    return fits(row) && (value_columns_ == 0 || count(row).words > 0) &&
           (width_ <= 2 || filled_cells(row) > 1);
  }

  /// Units, a rule of dashes or a title: words where the values belong, or too few cells for a row.
  bool is_remark(const Record& row) const {
    const auto [words, values] = count(row);
    return values == 0 && (words > 0 || (!fits(row) && filled_cells(row) == 1));
  }

  /// In the only column of values a word may be a damaged cell, unless brackets mark it as a unit.
  bool is_remark_below_header(const Record& row) const {
    return is_remark(row) && (value_columns_ > 1 || std::ranges::any_of(row.cells, is_bracketed));
  }

  /// A damaged first row of a table without names must not pass for its header.
  void check_names(const Record& header) const {
    if (count(header).values == 0 || wanted_names_in(header) > 0) return;
    throw InputError(
        "{}:{}: this row mixes words and numbers, so it may be names or data; set data.header to "
        "true or false",
        file_, header.line);
  }

  /// Without a header, only titles may stand above the data.
  void check_title(const Record& row) const {
    if (filled_cells(row) == 1) return;
    throw InputError(
        "{}:{}: {} cells, but the rows below have {}; data.skip_rows passes over titles, and "
        "data.delimiter names the delimiter",
        file_, row.line, row.used_width(), width_);
  }

  bool fits(const Record& row) const {
    return !row.flaw && row.cells.size() >= width_ && row.used_width() <= usual_;
  }

 private:
  struct Count {
    std::size_t words = 0, values = 0;
  };

  using Rank = std::tuple<std::size_t, bool, bool, std::size_t>;

  Rank rank_as_header(const Record& row) const {
    return {wanted_names_in(row), !is_units_or_rule(row),
            count(row).values == 0 && 2 * filled_cells(row) > width_, filled_cells(row)};
  }

  std::size_t wanted_names_in(const Record& row) const {
    std::set<std::string> found;
    for (const std::string_view cell : row.cells) {
      if (kind_of(cell) != CellKind::text) continue;
      if (std::string name = folded(trimmed(cell)); wanted_.contains(name))
        found.insert(std::move(name));
    }
    return found.size();
  }

  static bool holds_values(const FileColumn& column) {
    return column.kind == CellKind::number || column.kind == CellKind::date;
  }

  Count count(const Record& row) const {
    Count found;
    for (std::size_t i = 0; i < std::min(width_, row.cells.size()); ++i) {
      if (!holds_values(columns_[i])) continue;
      const CellKind kind = kind_of(row.cells[i]);
      found.words += kind == CellKind::text;
      found.values += kind == CellKind::number || kind == CellKind::date;
    }
    return found;
  }

  Rows rows_;
  const std::string& file_;
  std::size_t width_ = 0, usual_ = 0, value_columns_ = 0;
  std::vector<FileColumn> columns_;
  std::set<std::string> wanted_;
};

/// NumPy and gnuplot put the names into the last comment above the data.
std::optional<Record> commented_header(Rows sample, std::size_t first_line,
                                       const HeadFinder& head) {
  const auto data = std::ranges::find(sample, first_line, &Record::line);
  if (data == sample.begin() || !data[-1].starts_with_hash) return std::nullopt;
  Record names = data[-1];
  names.cells[0] = trimmed(names.cells[0].substr(1));
  if (names.cells[0].empty() && names.cells.size() > head.width())
    names.cells = names.cells.subspan(1);
  return head.can_be_header(names) && head.is_remark(names) ? std::optional(names) : std::nullopt;
}

/// Sets `layout.header` and returns the index of the first row of data.
std::size_t find_head(Rows sample, Rows rows, const HeadFinder& head, Presence wanted,
                      Layout& layout) {
  if (wanted == Presence::absent) return 0;
  const std::size_t plain_data = head.first_data_row();
  std::size_t first = 0;
  if (const auto header = head.header_row(layout.delimiter)) {
    if (wanted == Presence::automatic) head.check_names(rows[*header]);
    layout.header = rows[*header];
    first = *header + 1;
    while (first < plain_data && head.is_remark_below_header(rows[first])) ++first;
    return first;
  }
  layout.header = commented_header(sample, rows[0].line, head);
  if (layout.header) return 0;
  for (; first < plain_data && (!head.fits(rows[first]) || head.is_remark(rows[first])); ++first) {
    head.check_title(rows[first]);
  }
  if (wanted == Presence::present && first < rows.size()) layout.header = rows[first++];
  return first;
}

/// Counts lines, since a row of units may be empty and then isn't among `rows`.
std::size_t first_row_below_units(Rows rows, const Layout& layout,
                                  const Setting<std::int64_t>& unit_rows, const std::string& file) {
  if (!layout.header) unit_rows.refuse(file + " has no header for them to follow");
  const std::size_t last_line = layout.header->line + static_cast<std::size_t>(*unit_rows);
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

void remark_on_head(Rows above, const Layout& layout, bool has_unit_rows, const std::string& file,
                    Remarks& remarks) {
  const std::size_t header_line = layout.header ? layout.header->line : 0;
  for (const Record& row : above) {
    if (row.line == header_line) continue;
    (row.line < header_line || has_unit_rows ? remarks.notes : remarks.warnings)
        .push_back(fmt::format("{}:{}: not a row of the table, so passed over: {}", file, row.line,
                               in_quotes(row.cells[0])));
  }
}

}  // namespace

Layout find_layout(RecordReader& records, const TableSettings& settings,
                   std::span<const std::string> wanted_names, const std::string& file,
                   Remarks& remarks) {
  records.skip_to_line(static_cast<std::size_t>(*settings.skip_rows) + 1);
  Layout layout{.delimiter = *settings.delimiter ? *settings.delimiter : find_delimiter(records)};
  const std::vector<Record> sample = records.sample(layout.delimiter, rows_in_sample);
  const std::vector<Record> rows = without_likely_comments(sample, *settings.comments);
  if (rows.empty()) throw InputError("{}: the file has no rows", file);
  if (rows[0].flaw && rows.size() == 1)
    throw InputError("{}:{}: {}", file, rows[0].line, rows[0].flaw);

  const HeadFinder head(rows, wanted_names, file);
  std::size_t first = find_head(sample, rows, head, *settings.header, layout);
  const bool has_unit_rows =
      settings.unit_rows.given() && (layout.header || *settings.unit_rows > 0);
  if (has_unit_rows) first = first_row_below_units(rows, layout, settings.unit_rows, file);
  const Rows data = Rows(rows).subspan(first);
  if (data.empty())
    throw InputError("{}:{}: there are no rows below this line", file, rows.back().line);
  remark_on_head(Rows(rows).first(first), layout, has_unit_rows, file, remarks);

  if (!layout.header && !settings.header.given() && counts_from_zero(data[0])) {
    remarks.warnings.push_back(
        fmt::format("{}:{}: read as data; if these numbers are names, set data.header = true", file,
                    data[0].line));
  }

  const std::size_t named = layout.header ? layout.header->used_width() : 0;
  layout.columns = survey_columns(data, std::max({head.width(), named, std::size_t{1}}));
  layout.decimal = *settings.decimal ? *settings.decimal
                                     : find_decimal(data, layout.columns, layout.delimiter, file);
  // Rows that the sample leaves out, such as empty ones, may stand between the names and the data.
  layout.last_head_line =
      std::max(first ? rows[first - 1].line : 0, layout.header ? layout.header->line : 0);
  layout.first_data_line = data[0].line;
  return layout;
}

}  // namespace nnrun
