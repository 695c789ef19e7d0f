#include "data/files/column_survey.hpp"

#include <algorithm>
#include <array>

namespace nnrun {

std::vector<FileColumn> survey_columns(std::span<const Record> rows, std::size_t width) {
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

bool has_value(const Record& row) { return std::ranges::any_of(row.cells, is_value, kind_of); }

}  // namespace nnrun
