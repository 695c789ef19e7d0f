#include "io/readers/column_survey.hpp"

#include <algorithm>

namespace nnrun {

std::vector<FileColumn> survey_columns(std::span<const Record> rows, std::size_t width,
                                       std::size_t fewest_cells) {
  std::vector<CellCensus> censuses(width);
  for (const Record& row : rows) {
    if (row.flaw || row.cells.size() < fewest_cells) continue;
    for (std::size_t i = 0; i < width; ++i)
      censuses[i].add(i < row.cells.size() ? row.cells[i] : "");
  }
  std::vector<FileColumn> columns(width);
  std::ranges::transform(censuses, columns.begin(), &CellCensus::column);
  return columns;
}

bool has_value(const Record& row) { return std::ranges::any_of(row.cells, is_value, kind_of); }

}  // namespace nnrun
