#include "io/readers/decimal_mark.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace nnrun {
namespace {

bool has_mark(std::string_view cell) { return cell.find_first_of(",.") != cell.npos; }

void widen(DecimalDoubt::Reading& reading, double value) {
  reading.low = std::min(reading.low, value);
  reading.high = std::max(reading.high, value);
}

void survey_marks(std::span<const Record> rows, std::size_t position, char decimal,
                  FileColumn& column) {
  std::optional<DecimalDoubt> doubt;
  bool has_whole_numbers = false;
  for (const Record& row : rows) {
    if (position >= row.cells.size()) continue;
    const std::string_view cell = row.cells[position];
    const auto value = parse_number(cell, decimal);
    if (!value || !std::isfinite(*value)) continue;
    if (!has_mark(cell)) {
      // Programs that write a fixed number of decimals often write zero without them.
      has_whole_numbers |= *value != 0;
      continue;
    }
    const auto other = parse_number(cell, decimal == ',' ? '.' : ',');
    column.shows_decimal = !other;
    if (!other) return;
    if (!doubt)
      doubt = {row.line, std::string(cell), {*value, *value, *value}, {*other, *other, *other}};
    widen(doubt->taken, *value);
    widen(doubt->other, *other);
  }
  if (!doubt) return;
  const bool is_read_as_decimals = doubt->cell.find(decimal) != std::string::npos;
  doubt->looks_misread = has_whole_numbers == is_read_as_decimals;
  column.doubt = std::move(doubt);
}

}  // namespace

void DecimalPoll::add(std::string_view cell, std::size_t line) {
  if (!has_mark(cell)) return;
  const auto with_point = parse_number(cell, '.'), with_comma = parse_number(cell, ',');
  points_ += with_point && !with_comma;
  commas_ += with_comma && !with_point;
  // Only where semicolons part the cells is 1.234 often a whole number.
  const bool is_unusual = delimiter_ == ';' || cell.find(',') != cell.npos;
  if (with_point && with_comma && is_unusual && doubtful_.empty()) {
    doubtful_ = cell;
    doubtful_line_ = line;
  }
}

char DecimalPoll::result(const std::string& file) const {
  if (points_ + commas_ > 0) return commas_ > points_ ? ',' : '.';
  if (doubtful_.empty()) return 0;
  throw InputError("{}:{}: {} may have decimals or thousands; {}", file, doubtful_line_,
                   in_quotes(doubtful_), decimal_remedy);
}

char find_decimal(std::span<const Record> rows, std::span<FileColumn> columns, char delimiter,
                  const std::string& file) {
  DecimalPoll poll(delimiter);
  for (const Record& row : rows) {
    for (std::size_t i = 0; i < std::min(columns.size(), row.cells.size()); ++i) {
      if (columns[i].kind == CellKind::number) poll.add(row.cells[i], row.line);
    }
  }
  char decimal = poll.result(file);
  const char assumed = decimal ? decimal : '.';
  for (std::size_t i = 0; i < columns.size(); ++i) {
    FileColumn& column = columns[i];
    if (column.kind == CellKind::number) survey_marks(rows, i, assumed, column);
    if (column.doubt) decimal = assumed;
    if (assumed == ',') continue;
    // Between commas a point is the decimal mark. Between semicolons it is weak evidence: 2.1 may
    // be a version or a day.
    if (delimiter == ',' && column.doubt && column.doubt->cell.find('.') != std::string::npos)
      column.doubt.reset();
    if (delimiter == ';') column.shows_decimal = false;
  }
  return decimal;
}

}  // namespace nnrun
