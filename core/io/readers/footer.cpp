#include "io/readers/footer.hpp"

#include <algorithm>
#include <cmath>

#include "base/facts.hpp"
#include "data/unicode.hpp"
#include "io/readers/hash_lines.hpp"

namespace nnrun {
namespace {

bool names_a_statistic(std::string_view cell) {
  constexpr std::string_view words[] = {"total",  "totals",  "grandtotal", "sum",    "summe",
                                        "gesamt", "average", "avg",        "mean",   "min",
                                        "max",    "minimum", "maximum",    "median", "count",
                                        "std",    "stdev",   "stddev",     "sd"};
  if (cell.ends_with(':') || cell.ends_with('.')) cell.remove_suffix(1);
  return std::ranges::count(words, folded(cell)) > 0;
}

bool has_line_break(std::string_view cell) { return cell.find_first_of("\r\n") != cell.npos; }

/// The digits behind a number's decimal mark.
std::size_t decimals_in(std::string_view cell) {
  const std::size_t mark = cell.find_first_of(".,");
  return mark == cell.npos ? 0 : cell.size() - mark - 1;
}

class FooterFinder {
 public:
  FooterFinder(std::span<const Record> last, const Layout& layout, const TableSettings& settings,
               const std::string& file)
      : rows_(std::ranges::upper_bound(last, layout.last_head_line, {}, &Record::line), last.end()),
        size_(rows_.size()),
        layout_(layout),
        columns_(layout.columns),
        settings_(settings),
        file_(file) {}

  Footer find(bool has_final_line_end) && {
    take_remarks();
    std::size_t end = rows_.size();
    while (end > 0 && shape_of(rows_[end - 1]) == Shape::nothing) --end;
    if (end > 1) {
      const Record& row = rows_[end - 1];
      const auto above = rows_.first(end - 1);
      const bool is_open = !has_final_line_end && end == size_;
      const char* flaw = is_cut_off(row, above, is_open) ? "is cut off"
                         : is_repeated(row, above)       ? "repeats the one above"
                                                         : nullptr;
      if (flaw && std::ranges::any_of(above, [&](const Record& it) { return fits(it); })) {
        footer_.diagnostics.warnings.push_back(
            fmt::format("{}:{}: the last row {}, so it is passed over", file_, row.line, flaw));
        rows_ = above;
      } else if (names_a_total(row.cells[0]) && columns_[0].kind == CellKind::date) {
        footer_.total_line = row.line;
      }
    }
    footer_.records = size_ - rows_.size();
    return std::move(footer_);
  }

 private:
  /// A `doubtful` line is a remark below a blank line or another remark, and else a row.
  enum class Shape { row, nothing, remark, statistic, doubtful };

  bool fits(const Record& row) const {
    return !row.flaw && row.cells.size() >= layout_.fewest_cells &&
           row.used_width() <= columns_.size();
  }

  bool is_word(std::string_view cell) const {
    return kind_of(cell) == CellKind::text && !is_censored(cell) &&
           std::ranges::count(*settings_.missing_text, cell) == 0;
  }

  Shape shape_of(const Record& row) const {
    if (row.starts_with_hash)
      return judge_hash_line(row, columns_, *settings_.comments) == HashLine::row ? Shape::row
                                                                                  : Shape::nothing;
    if (row.used_width() == 0) return row.flaw ? Shape::row : Shape::nothing;
    std::size_t words = 0, values = 0;
    for (std::size_t i = 0; i < std::min(row.cells.size(), columns_.size()); ++i) {
      if (!is_value(columns_[i].kind)) continue;
      words += is_word(row.cells[i]);
      values += is_value(kind_of(row.cells[i]));
    }
    if (row.flaw) {
      const bool is_prose = values == 0 && std::ranges::none_of(row.cells, has_line_break);
      return is_prose ? Shape::remark : Shape::row;
    }
    if (!fits(row)) return values == 0 || words > 0 ? Shape::remark : Shape::row;
    if (words > 0 && values == 0) return columns_.size() > 1 ? Shape::remark : Shape::doubtful;
    if (!is_word(row.cells[0])) return Shape::row;
    if (values > 0 && names_a_statistic(row.cells[0]) && is_only_one(row)) return Shape::statistic;
    const bool is_lone_word = row.used_width() == 1 && columns_.size() > 1;
    return is_value(columns_[0].kind) || is_lone_word ? Shape::doubtful : Shape::row;
  }

  /// "Average" may be a category, between "Poor" and "Good".
  bool is_only_one(const Record& row) const {
    return std::ranges::count(rows_, row.cells[0], [](const Record& it) { return it.cells[0]; }) ==
           1;
  }

  void take_remarks() {
    std::vector<Shape> shapes;  // From the last line up
    while (shapes.size() < rows_.size()) {
      const Shape shape = shape_of(rows_[rows_.size() - 1 - shapes.size()]);
      if (shape == Shape::row) break;
      shapes.push_back(shape);
    }
    // "Max" may be a name, but hardly above "Min".
    const bool are_statistics = std::ranges::count(shapes, Shape::statistic) > 1;
    bool is_set_off = false;
    for (; !shapes.empty(); shapes.pop_back()) {
      const Record& row = rows_[rows_.size() - shapes.size()];
      const Shape shape = shapes.back();
      const bool may_be_row = shape == Shape::statistic && !are_statistics &&
                              columns_[0].kind != CellKind::number &&
                              (columns_[0].kind != CellKind::date || names_a_total(row.cells[0]));
      if (shape != Shape::nothing && !may_be_row && (is_set_off || shape != Shape::doubtful)) break;
      is_set_off = shape == Shape::nothing;
    }
    if (shapes.empty() || shapes.size() == rows_.size()) return;
    const Record& first = rows_[rows_.size() - shapes.size()];
    footer_.diagnostics.notes.push_back(fmt::format(
        "{}:{}: passed over {} below the table: {}", file_, first.line,
        counted(std::ssize(shapes) - std::ranges::count(shapes, Shape::nothing), "line"),
        in_quotes(*std::ranges::find_if_not(first.cells, &std::string_view::empty))));
    rows_ = rows_.first(rows_.size() - shapes.size());
  }

  /// The line `is_open` if the file ends inside it.
  bool is_cut_off(const Record& row, std::span<const Record> above, bool is_open) const {
    constexpr std::size_t rows_that_show_a_format = 100;
    if (row.flaw) return is_open && std::ranges::none_of(row.cells, has_line_break);
    if (row.cells.size() < layout_.fewest_cells) return true;
    const std::size_t last = row.cells.size() - 1;
    if (!is_open || last >= columns_.size() || columns_[last].kind != CellKind::number)
      return false;
    const std::string_view cell = row.cells[last];
    if (is_word(cell)) return kind_of(std::string(cell) + '0') == CellKind::number;
    const std::size_t decimals = decimals_in(above.back().cells.back());
    return !cell.empty() && decimals_in(cell) < decimals &&
           above.size() >= rows_that_show_a_format &&
           std::ranges::all_of(
               above, [&](const Record& it) { return decimals_in(it.cells.back()) == decimals; });
  }

  /// Equal rows are ordinary, unless a date or a first column that only rises tells all apart.
  bool is_repeated(const Record& row, std::span<const Record> above) const {
    constexpr std::size_t rows_that_show_a_clock = 20;
    if (above.size() < rows_that_show_a_clock || !std::ranges::equal(row.cells, above.back().cells))
      return false;
    for (std::size_t i = 0; i < std::min(row.cells.size(), columns_.size()); ++i) {
      const bool is_date = columns_[i].kind == CellKind::date;
      const auto stands_still = [&](const Record& a, const Record& b) {
        if (i >= a.cells.size() || i >= b.cells.size()) return false;
        return is_date ? a.cells[i] == b.cells[i] : !(a.numbers[i] < b.numbers[i]);
      };
      if ((is_date || i == 0) && std::ranges::adjacent_find(above, stands_still) == above.end())
        return true;
    }
    return false;
  }

  std::span<const Record> rows_;
  std::size_t size_;
  const Layout& layout_;
  std::span<const FileColumn> columns_;
  const TableSettings& settings_;
  const std::string& file_;
  Footer footer_;
};

}  // namespace

bool names_a_total(std::string_view cell) {
  if (cell.empty() || cell[0] < 'A') return false;
  return cell == "Total" || cell == "TOTAL" || cell == "total" || cell == "Totals" ||
         cell == "Grand Total" || cell == "Sum" || cell == "Average";
}

Footer find_footer(std::span<const Record> last, bool has_final_line_end, const Layout& layout,
                   const TableSettings& settings, const std::string& file) {
  return FooterFinder(last, layout, settings, file).find(has_final_line_end);
}

}  // namespace nnrun
