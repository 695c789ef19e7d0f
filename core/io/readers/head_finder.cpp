#include "io/readers/head_finder.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "data/unicode.hpp"
#include "io/readers/column_survey.hpp"
#include "io/readers/delimiter.hpp"
#include "io/readers/preamble.hpp"

namespace nnrun {
namespace {

std::size_t filled_cells(const Record& row) {
  return row.cells.size() - std::ranges::count(row.cells, std::string_view());
}

bool is_bracketed(std::string_view cell) { return cell.starts_with('[') || cell.starts_with('('); }

bool is_units_or_rule(const Record& row) {
  return std::ranges::all_of(row.cells, [](std::string_view cell) {
    return is_bracketed(cell) || cell.find_first_not_of("-=_*#+:") == cell.npos;
  });
}

/// In a table of a few rows the head may outnumber the data. All rows, if there is no such head.
std::span<const Record> below_a_head_of_words(std::span<const Record> rows) {
  constexpr std::size_t longest_head = 6;
  const auto is_words = [](const Record& row) {
    return !has_value(row) && !std::ranges::all_of(row.cells, is_missing_number);
  };
  const std::span data(std::find_if(rows.rbegin(), rows.rend(), is_words).base(), rows.end());
  const bool is_found =
      rows.size() - data.size() <= longest_head && std::ranges::any_of(data, has_value);
  return is_found ? data : rows;
}

}  // namespace

std::set<std::string> folded_names(std::span<const std::string> names) {
  std::set<std::string> all;
  for (const std::string& name : names) all.insert(folded(name));
  all.erase("");
  return all;
}

HeadFinder::HeadFinder(std::span<const Record> rows, char delimiter, const WantedColumns& wanted,
                       const std::string& file)
    : rows_(rows),
      delimiter_(delimiter),
      file_(file),
      usual_width_(usual_width(rows)),
      wanted_(folded_names(wanted.names)),
      wanted_as_text_(folded_names(wanted.text_names)) {
  for (const Record& row : rows) {
    if (row.cells.size() == usual_width_) width_ = std::max(width_, row.used_width());
  }
  // A job may give a column's number as text.
  for (std::size_t number = 1; number <= width_; ++number) wanted_.erase(std::to_string(number));
  columns_ = survey_columns(below_a_head_of_words(rows), width_, width_);
  has_value_columns_ = std::ranges::any_of(columns_, is_value, &FileColumn::kind);
}

Head HeadFinder::find(std::span<const Record> comments, Presence header) {
  if (header == Presence::absent) return {};
  const std::size_t plain_data = first_data_row();
  if (header == Presence::automatic && comments.empty() && starts_with_categories()) return {};
  Head head{best_header(rows_.first(plain_data), delimiter_ == ' ')};
  const std::optional<Record> commented = commented_header(comments);
  const auto evidence = [&](const Record& row) {
    const Rank all = rank(row);
    return std::pair(all.wanted_names, all.is_more_than_units);
  };
  if (commented && (!head.header || evidence(*commented) > evidence(*head.header)))
    head.header = commented;
  if (auto uneven = uneven_header(rows_.first(plain_data), head.header)) head.header = uneven;

  if (head.header) {
    if (header == Presence::automatic) check_names(*head.header);
    mark_text_columns(*head.header);
    const auto below = std::ranges::upper_bound(rows_, head.header->line, {}, &Record::line);
    head.rows = end_of_units(below - rows_.begin(), plain_data);
    return head;
  }
  head.rows = end_of_titles(plain_data);
  if (header == Presence::present && head.rows < rows_.size()) head.header = rows_[head.rows++];
  return head;
}

bool HeadFinder::was_outranked(const Record& title, const Record& header) const {
  if (title.line + 1 != header.line || !fits(title) || delimiter_ == ' ') return false;
  Rank unwanted = rank(header);
  unwanted.wanted_names = 0;
  return rank(title) >= unwanted;
}

/// In a table of text alone, names don't come again in the rows below, as categories do.
bool HeadFinder::starts_with_categories() const {
  if (has_value_columns_ || !fits(rows_[0]) || rank(rows_[0]).wanted_names > 0) return false;
  const auto first = rows_[0].cells;
  std::size_t recurring = 0;
  for (std::size_t i = 0; i < width_; ++i) {
    recurring += std::ranges::any_of(rows_, [&](const Record& row) {
      return fits(row) && row.cells[i] == first[i] && !std::ranges::equal(row.cells, first);
    });
  }
  return 2 * recurring > width_;
}

/// The first row that is plainly data. In a table of text alone, the one after the first full row.
std::size_t HeadFinder::first_data_row() const {
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    if (!fits(rows_[i])) continue;
    if (!has_value_columns_ && 2 * filled_cells(rows_[i]) > width_) return i + 1;
    if (const auto [words, values] = count(rows_[i]); words == 0 && values > 0) return i;
  }
  return std::min<std::size_t>(1, rows_.size());
}

std::optional<Record> HeadFinder::best_header(std::span<const Record> candidates,
                                              bool may_be_prose) const {
  std::optional<Record> best;
  Rank best_rank;
  for (const Record& row : candidates) {
    if (!fits(row) || (has_value_columns_ && count(row).words == 0)) continue;
    if (width_ > 2 && filled_cells(row) < 2) continue;
    // Of two equal neighbours the second holds units, unless the first may be a sentence.
    const bool holds_units = best && row.line == best->line + 1 && !may_be_prose;
    const Rank own = rank(row);
    if (best && (own < best_rank || (own == best_rank && holds_units))) continue;
    best = row;
    best_rank = own;
  }
  return best;
}

/// NumPy and gnuplot put the names into a comment.
std::optional<Record> HeadFinder::commented_header(std::span<const Record> comments) const {
  std::vector<Record> candidates;
  for (Record names : comments) {
    names.cells[0] = trimmed(names.cells[0].substr(1));
    if (names.cells[0].empty() && names.cells.size() > std::max<std::size_t>(width_, 1))
      names.cells = names.cells.subspan(1);
    const bool is_last = names.line == comments.back().line;
    if (is_remark(names) && (is_last || rank(names).wanted_names > 0)) candidates.push_back(names);
  }
  return best_header(candidates, true);
}

/// Words in more or fewer cells than the rows have. Between blanks, more are a sentence.
std::optional<Record> HeadFinder::uneven_header(std::span<const Record> candidates,
                                                const std::optional<Record>& rival) const {
  std::optional<Record> best;
  std::size_t most = rival ? rank(*rival).wanted_names + 1 : 0;
  for (const Record& row : candidates) {
    if (fits(row) || row.flaw || has_value(row) || row.cells[0].ends_with(':')) continue;
    const bool is_long = row.cells.size() >= width_;
    const std::size_t wanted = rank(row).wanted_names;
    const bool may_be_title =
        is_long ? delimiter_ == ' '
                : row.cells.size() + 1 < width_ && (delimiter_ == ' ' || wanted == 0);
    if (may_be_title || wanted < most || (wanted == 0 && filled_cells(row) < 2)) continue;
    if (wanted == 0 && best && row.line == best->line + 1) continue;
    best = row;
    most = wanted + (wanted > 0);
  }
  return best;
}

/// A lone word may be a damaged cell. It passes for a unit in brackets, below other units, or
/// beside an empty cell where the date belongs.
std::size_t HeadFinder::end_of_units(std::size_t first, std::size_t end) const {
  for (std::size_t i = first; i < end; ++i) {
    const Record& row = rows_[i];
    if (is_setting(row)) continue;
    if (!is_remark(row)) return i;
    const bool lacks_date = columns_[0].kind == CellKind::date && row.cells[0].empty();
    if (count(row).words < 2 && i == first && !lacks_date &&
        std::ranges::none_of(row.cells, is_bracketed))
      return i;
  }
  return std::max(first, end);
}

/// Without a header, only titles may stand above the data.
std::size_t HeadFinder::end_of_titles(std::size_t end) const {
  for (std::size_t i = 0; i < end; ++i) {
    const Record& row = rows_[i];
    if (fits(row) && !is_remark(row)) return i;
    if (filled_cells(row) == 1 || (is_setting(row) && has_value(row))) continue;
    throw InputError(
        "{}:{}: {} cells, but the rows below have {}; data.skip_rows passes over titles, and "
        "data.delimiter names the delimiter",
        file_, row.line, row.used_width(), width_);
  }
  return end;
}

/// Words in them are then no sign of units.
void HeadFinder::mark_text_columns(const Record& header) {
  for (std::size_t i = 0; i < width_ && header.cells.size() >= width_; ++i) {
    if (wanted_as_text_.contains(folded(trimmed(header.cells[i]))))
      columns_[i].kind = CellKind::text;
  }
}

/// A damaged first row of a table without names must not pass for its header.
void HeadFinder::check_names(const Record& header) const {
  if (count(header).values == 0 || rank(header).wanted_names > 0) return;
  throw InputError(
      "{}:{}: this row mixes words and numbers, so it may be names or data; set data.header to "
      "true or false",
      file_, header.line);
}

bool HeadFinder::fits(const Record& row) const {
  return !row.flaw && row.cells.size() >= width_ && row.used_width() <= usual_width_;
}

/// Units, a rule of dashes or a title: words where the values belong, or too few cells for a row.
bool HeadFinder::is_remark(const Record& row) const {
  const auto [words, values] = count(row);
  return values == 0 && (words > 0 || (!fits(row) && filled_cells(row) == 1));
}

/// Such as "Station;7;roof": it has words where values belong, and isn't shaped as a row is.
bool HeadFinder::is_setting(const Record& row) const {
  const auto [words, values] = count(row);
  return !row.flaw && words > 0 && (!fits(row) || (words > 1 && words > values));
}

HeadFinder::Count HeadFinder::count(const Record& row) const {
  Count found;
  for (std::size_t i = 0; i < std::min(width_, row.cells.size()); ++i) {
    if (!is_value(columns_[i].kind)) continue;
    const CellKind kind = kind_of(row.cells[i]);
    found.words += kind == CellKind::text && !is_censored(row.cells[i]);
    found.values += is_value(kind);
  }
  return found;
}

HeadFinder::Rank HeadFinder::rank(const Record& row) const {
  return {count_wanted(row.cells, wanted_), !is_units_or_rule(row),
          count(row).values == 0 && 2 * filled_cells(row) > width_, filled_cells(row)};
}

}  // namespace nnrun
