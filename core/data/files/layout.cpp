#include "data/files/layout.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "data/files/delimiter.hpp"

namespace nnrun {
namespace {

constexpr std::size_t rows_in_sample = 1000;

using Rows = std::span<const Record>;

std::size_t filled_cells(const Record& row) {
  return row.cells.size() - std::ranges::count(row.cells, std::string_view());
}

/// #N/A, #DIV/0!, #NAME? and the like.
bool is_spreadsheet_error(std::string_view cell) {
  return cell.find(' ') == cell.npos &&
         (cell == "#N/A" || cell.ends_with('!') || cell.ends_with('?'));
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

/// Tells the rows above the data from the data, by the columns that hold numbers or dates.
class HeadFinder {
 public:
  HeadFinder(Rows rows, const std::string& file) : rows_(rows), file_(file) {
    const std::size_t usual = usual_width(rows);
    for (const Record& row : rows) {
      if (row.cells.size() == usual) width_ = std::max(width_, row.used_width());
    }
    columns_ = survey_columns(rows, width_);
    has_value_columns_ = std::ranges::any_of(columns_, holds_values);
    usual_ = usual;
  }

  std::size_t width() const { return width_; }

  /// The first row that is plainly data. In a table of text alone, the one after the first full
  /// row.
  std::size_t first_data_row() const {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (!fits(rows_[i])) continue;
      if (!has_value_columns_ && 2 * filled_cells(rows_[i]) > width_) return i + 1;
      if (count(rows_[i]).words == 0 && count(rows_[i]).values > 0) return i;
    }
    return std::min<std::size_t>(1, rows_.size());
  }

  /// The row of names among those above the data: the fullest, and one without numbers if possible.
  std::optional<std::size_t> header_row(char delimiter) const {
    std::optional<std::size_t> best;
    const auto rank = [&](std::size_t i) {
      return std::pair(count(rows_[i]).values == 0 && 2 * filled_cells(rows_[i]) > width_,
                       filled_cells(rows_[i]));
    };
    for (std::size_t i = 0, end = first_data_row(); i < end; ++i) {
      if (!can_be_header(rows_[i])) continue;
      // Of two equal neighbours the second holds units, unless the first may be a sentence.
      const bool follows = best && rows_[i].line == rows_[*best].line + 1 && delimiter != ' ';
      if (!best || rank(i) > rank(*best) || (rank(i) == rank(*best) && !follows)) best = i;
    }
    return best;
  }

  bool can_be_header(const Record& row) const {
    return fits(row) && (!has_value_columns_ || count(row).words > 0) &&
           (width_ <= 2 || filled_cells(row) > 1);
  }

  /// Units, a rule of dashes or a title: words where the values belong, or too few cells for a row.
  bool is_remark(const Record& row) const {
    const auto [words, values] = count(row);
    return values == 0 && (words > 0 || (!fits(row) && filled_cells(row) == 1));
  }

  /// Below the header a lone word may be a damaged cell, unless brackets mark it as a unit.
  bool is_remark_below_header(const Record& row) const {
    const auto is_bracketed = [](std::string_view cell) {
      return cell.starts_with('[') || cell.starts_with('(');
    };
    return is_remark(row) && (count(row).words > 1 || std::ranges::any_of(row.cells, is_bracketed));
  }

  /// A damaged first row of a table without names must not pass for its header.
  void check_names(const Record& header) const {
    const auto [words, values] = count(header);
    const auto has_decimals = [](std::string_view cell) {
      return kind_of(cell) == CellKind::number && cell.find_first_of(".,") != cell.npos;
    };
    if (values <= words && !std::ranges::any_of(header.cells, has_decimals)) return;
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
  std::size_t width_ = 0, usual_ = 0;
  std::vector<FileColumn> columns_;
  bool has_value_columns_ = false;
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
std::size_t find_head(Rows sample, Rows rows, const HeadFinder& head, Header wanted,
                      Layout& layout) {
  if (wanted == Header::absent) return 0;
  const std::size_t plain_data = head.first_data_row();
  std::size_t first = 0;
  if (const auto header = head.header_row(layout.delimiter)) {
    if (wanted == Header::automatic) head.check_names(rows[*header]);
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
  if (wanted == Header::present && first < rows.size()) layout.header = rows[first++];
  return first;
}

/// pandas heads unnamed columns with 0, 1, 2 and so on.
bool counts_from_zero(const Record& row) {
  const auto names = row.cells.subspan(row.cells[0].empty() ? 1 : 0);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] != std::to_string(i)) return false;
  }
  return names.size() > 2;
}

void remark_on_head(Rows above, const Layout& layout, const std::string& file, Remarks& remarks) {
  const std::size_t header_line = layout.header ? layout.header->line : 0;
  for (const Record& row : above) {
    if (row.line == header_line) continue;
    (row.line < header_line ? remarks.notes : remarks.warnings)
        .push_back(fmt::format("{}:{}: not a row of the table, so passed over: {}", file, row.line,
                               in_quotes(row.cells[0])));
  }
}

}  // namespace

bool Layout::is_comment(const Record& record) const {
  const bool fits = record.cells.size() >= columns.size() && record.used_width() <= columns.size();
  if (!fits) return true;
  const std::string_view first = record.cells[0];
  if (is_spreadsheet_error(first)) return false;
  return columns[0].kind != CellKind::text || first == "#" || first.starts_with("# ");
}

Layout find_layout(RecordReader& records, const TableSettings& settings, const std::string& file,
                   Remarks& remarks) {
  records.skip_to_line(static_cast<std::size_t>(*settings.skip_rows) + 1);
  Layout layout{.delimiter = *settings.delimiter ? *settings.delimiter : find_delimiter(records)};
  const std::vector<Record> sample = records.sample(layout.delimiter, rows_in_sample);
  std::vector<Record> rows = sample;
  // Where every row starts with '#', that is part of the first cell.
  const auto marked = std::ranges::count_if(rows, &Record::starts_with_hash);
  if (rows.size() - marked > 1 || (marked > 0 && !rows.back().starts_with_hash)) {
    std::erase_if(rows, [](const Record& row) {
      return row.starts_with_hash && !is_spreadsheet_error(row.cells[0]);
    });
  }
  if (rows.empty()) throw InputError("{}: the file has no rows", file);
  if (rows[0].flaw && rows.size() == 1)
    throw InputError("{}:{}: {}", file, rows[0].line, rows[0].flaw);

  const HeadFinder head(rows, file);
  const std::size_t first = find_head(sample, rows, head, *settings.header, layout);
  const Rows data = Rows(rows).subspan(first);
  if (data.empty())
    throw InputError("{}:{}: there are no rows below this line", file, rows.back().line);
  remark_on_head(Rows(rows).first(first), layout, file, remarks);

  if (!layout.header && !settings.header.given() && counts_from_zero(data[0])) {
    remarks.warnings.push_back(
        fmt::format("{}:{}: read as data; if these numbers are names, set data.header = true", file,
                    data[0].line));
  }

  const std::size_t named = layout.header ? layout.header->used_width() : 0;
  layout.columns = survey_columns(data, std::max({head.width(), named, std::size_t{1}}));
  layout.decimal =
      *settings.decimal ? *settings.decimal : find_decimal(data, layout.delimiter, file);
  // Rows that the sample leaves out, such as empty ones, may stand between the names and the data.
  layout.last_head_line =
      std::max(first ? rows[first - 1].line : 0, layout.header ? layout.header->line : 0);
  return layout;
}

}  // namespace nnrun
