#include "io/readers/swallowed_rows.hpp"

#include <algorithm>
#include <cmath>

namespace nnrun {

bool SwallowedRows::take_from(const Record& record, char delimiter,
                              std::span<const FileColumn> columns) {
  const auto has_lines = [](std::string_view cell) {
    return cell.find_first_of("\r\n") != cell.npos;
  };
  const auto cell = std::ranges::find_if(record.cells, has_lines);
  if (cell == record.cells.end() || record.flaw) return false;
  taken_ = 0;
  line_ = record.line;
  unparsed_.assign(columns.size(), NAN);
  if (!cut_into_rows(record, cell - record.cells.begin(), delimiter) || !fit(columns))
    cells_.clear();
  return !empty();
}

bool SwallowedRows::next(Record& record) {
  if (empty()) return false;
  record = {std::span(cells_).subspan(taken_, unparsed_.size()), unparsed_.data(), line_++};
  taken_ += unparsed_.size();
  return true;
}

bool SwallowedRows::cut_into_rows(const Record& record, std::size_t column, char delimiter) {
  const std::size_t width = unparsed_.size();
  const std::string stops{delimiter, '\r', '\n'};
  text_ = '"' + std::string(record.cells[column]) + '"';
  cells_.assign(record.cells.begin(),
                record.cells.begin() + std::ssize(record.cells.first(column)));
  for (std::string_view rest = text_;;) {
    const std::size_t stop = rest.find_first_of(stops);
    cells_.push_back(trimmed(rest.substr(0, stop)));
    if (stop == rest.npos) break;
    if ((rest[stop] != delimiter) != (cells_.size() % width == 0)) return false;
    rest.remove_prefix(stop + (rest.substr(stop, 2) == "\r\n" ? 2 : 1));
  }
  std::ranges::copy(record.cells.subspan(column + 1), std::back_inserter(cells_));
  return cells_.size() % width == 0;
}

bool SwallowedRows::fit(std::span<const FileColumn> columns) const {
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    if (is_value(columns[i % columns.size()].kind) && kind_of(cells_[i]) == CellKind::text)
      return false;
  }
  // Among text alone, two or three lines may fill the width by chance.
  return std::ranges::any_of(columns, is_value, &FileColumn::kind) ||
         (columns.size() > 1 && cells_.size() > 3 * columns.size());
}

}  // namespace nnrun
