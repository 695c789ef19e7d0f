#include "data/files/decimal_mark.hpp"

#include <cmath>

#include "base/error.hpp"

namespace nnrun {
namespace {

constexpr std::string_view decimal_remedy = R"(set data.decimal to "." or "," to settle it)";

bool has_mark(std::string_view cell) { return cell.find_first_of(",.") != cell.npos; }

std::optional<DecimalDoubt> doubt_in(std::span<const Record> rows, std::size_t column,
                                     char decimal) {
  std::optional<DecimalDoubt> doubt;
  bool has_whole_numbers = false;
  for (const Record& row : rows) {
    if (column >= row.cells.size()) continue;
    const std::string_view cell = row.cells[column];
    const auto value = parse_number(cell, decimal);
    if (!value || !std::isfinite(*value)) continue;
    if (!has_mark(cell)) {
      // Programs that write a fixed number of decimals often write zero without them.
      has_whole_numbers |= *value != 0;
      continue;
    }
    const auto other = parse_number(cell, decimal == ',' ? '.' : ',');
    if (!other) return std::nullopt;
    if (!doubt) doubt = {row.line, std::string(cell), *value, *other};
  }
  if (doubt)
    doubt->looks_misread = has_whole_numbers == (doubt->cell.find(decimal) != std::string::npos);
  return doubt;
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
    if (columns[i].kind != CellKind::number) continue;
    const auto doubt = doubt_in(rows, i, assumed);
    if (doubt) decimal = assumed;
    // Those who part cells with commas write decimal points.
    if (delimiter != ',' || assumed == ',') columns[i].doubt = doubt;
  }
  return decimal;
}

std::string describe_doubt(const FileColumn& column, const Origin& origin, std::string_view verb) {
  const DecimalDoubt& doubt = *column.doubt;
  return fmt::format("{}: {} in column {} {} {}, but may be {}; {}", origin.place(doubt.line),
                     in_quotes(doubt.cell), in_quotes(column.name), verb, doubt.value,
                     doubt.other_value, decimal_remedy);
}

}  // namespace nnrun
