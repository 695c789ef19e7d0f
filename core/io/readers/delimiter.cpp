#include "io/readers/delimiter.hpp"

#include <algorithm>
#include <map>

#include "data/cells.hpp"

namespace nnrun {
namespace {

constexpr std::size_t rows_for_delimiter = 100;
constexpr std::string_view delimiters_by_preference = "\t;| ,";

std::vector<Record> without_comments(std::vector<Record> rows) {
  if (!std::ranges::all_of(rows, &Record::starts_with_hash)) {
    std::erase_if(rows, [](const Record& row) { return row.starts_with_hash; });
  }
  return rows;
}

/// A point for each row of the usual width, and up to one more for its share of numbers and dates.
double regularity(const std::vector<Record>& rows, char delimiter) {
  const std::size_t width = usual_width(rows);
  if (width < 2) return 0;
  double score = 0;
  for (const Record& row : rows) {
    if (row.flaw || row.cells.size() != width) continue;
    const auto values = std::ranges::count_if(
        row.cells, [](std::string_view cell) { return kind_of(cell) != CellKind::text; });
    const bool ambiguous_words = delimiter == ' ' && values == 0;
    score += (ambiguous_words ? 0.9 : 1) + static_cast<double>(values) / static_cast<double>(width);
  }
  return score;
}

/// The rows of the usual width in which each comma that is left stands in a number.
std::ptrdiff_t rows_explained(const std::vector<Record>& rows) {
  const std::size_t width = usual_width(rows);
  const auto is_whole = [](std::string_view cell) {
    return cell.find(',') == std::string_view::npos || parse_number(cell, ',');
  };
  return std::ranges::count_if(rows, [&](const Record& row) {
    return width > 1 && !row.flaw && row.cells.size() == width &&
           std::ranges::all_of(row.cells, is_whole);
  });
}

std::ptrdiff_t rows_cut_evenly(const std::vector<Record>& rows) {
  const std::size_t width = usual_width(rows);
  if (width < 2) return 0;
  return std::ranges::count(rows, width, [](const Record& row) { return row.cells.size(); });
}

/// A sample's cells last only until the next is taken.
std::vector<Record> sample_of(RecordReader& records, char delimiter) {
  return without_comments(records.sample(delimiter, rows_for_delimiter));
}

bool has_blanks_in_text(const Record& row) {
  return std::ranges::any_of(row.cells, [](std::string_view cell) {
    return cell.find(' ') != std::string_view::npos && kind_of(cell) == CellKind::text;
  });
}

/// Cutting a cell such as "2024-03-13 08:00" or "Room 12" at its blank makes a larger share of
/// values, but then the names don't fit. Tabs need no names for that, if only dates hold blanks.
char blanks_or_better(RecordReader& records) {
  const std::ptrdiff_t even = rows_cut_evenly(sample_of(records, ' '));
  const bool commas_are_decimal = rows_explained(sample_of(records, ' ')) == even;
  for (const char delimiter : {'\t', ';', '|', ','}) {
    if (delimiter == ',' && commas_are_decimal) continue;
    const std::vector<Record> rows = sample_of(records, delimiter);
    const bool wins_ties = delimiter == '\t' && std::ranges::none_of(rows, has_blanks_in_text);
    if (rows_cut_evenly(rows) + (wins_ties ? 1 : 0) > even) return delimiter;
  }
  return ' ';
}

/// One name above numbers, which may have decimal commas, or above dates.
bool is_single_column(const std::vector<Record>& lines) {
  if (lines.size() < 2 || usual_width(lines) > 1 || lines[1].flaw) return false;
  const auto is_text = [](const Record& line) { return kind_of(line.cells[0]) == CellKind::text; };
  return is_text(lines[0]) && lines[0].cells[0].find_first_of(",\t|") == std::string_view::npos &&
         std::none_of(lines.begin() + 1, lines.end(), is_text);
}

}  // namespace

std::size_t usual_width(std::span<const Record> rows) {
  std::map<std::size_t, std::size_t> counts;
  std::size_t usual = 1, most = 0;
  for (const Record& row : rows) {
    if (row.cells.size() > 1 && ++counts[row.cells.size()] >= most) {
      usual = row.cells.size();
      most = counts[usual];
    }
  }
  return usual;
}

char find_delimiter(RecordReader& records) {
  const auto sample = [&](char delimiter) { return sample_of(records, delimiter); };
  if (is_single_column(sample(';'))) return ';';
  char best = ',';
  double best_score = 0;
  for (const char delimiter : delimiters_by_preference) {
    const double score = regularity(sample(delimiter), delimiter);
    if (score > best_score) {
      best = delimiter;
      best_score = score;
    }
  }
  if (best == ' ') return blanks_or_better(records);
  if (best != ',' || best_score == 0) return best;
  // Cutting at decimal commas makes numbers too, and among text columns a larger share of them.
  const std::ptrdiff_t cut_evenly = rows_cut_evenly(sample(','));
  for (const char delimiter : {'\t', ';', '|', ' '}) {
    // A name may well end in a blank and a number, so blanks need a row more, such as the header.
    if (rows_explained(sample(delimiter)) >= cut_evenly + (delimiter == ' ' ? 1 : 0))
      return delimiter;
  }
  return ',';
}

}  // namespace nnrun
