#include "data/files/column_survey.hpp"

#include <algorithm>
#include <array>

namespace nnrun {

std::vector<FileColumn> survey_columns(std::span<const Record> rows, std::size_t width) {
  std::vector<std::array<std::size_t, 4>> counts(width);
  std::vector<std::size_t> censored(width), clocks(width);
  for (const Record& row : rows) {
    if (row.flaw || row.cells.size() < width) continue;
    for (std::size_t i = 0; i < width; ++i) {
      const CellKind kind = kind_of(row.cells[i]);
      ++counts[i][static_cast<int>(kind)];
      censored[i] += kind == CellKind::text && is_censored(row.cells[i]);
      clocks[i] += kind == CellKind::date && row.cells[i].find(':') <= 2;
    }
  }
  std::vector<FileColumn> columns;
  for (auto [missing, numbers, dates, texts] : counts) {
    // Without a plain number beside them, "<20" and ">60" are categories.
    const std::size_t limits = numbers > 0 ? censored[columns.size()] : 0;
    numbers += limits;
    texts -= limits;
    const std::size_t filled = numbers + dates + texts;
    const CellKind kind = filled == 0                            ? CellKind::missing
                          : numbers >= dates && numbers >= texts ? CellKind::number
                          : dates >= texts                       ? CellKind::date
                                                                 : CellKind::text;
    columns.push_back({.kind = kind,
                       .is_nearly_empty = missing > 20 * filled,
                       .is_time_of_day = 2 * clocks[columns.size()] > dates});
  }
  return columns;
}

bool has_value(const Record& row) { return std::ranges::any_of(row.cells, is_value, kind_of); }

}  // namespace nnrun
