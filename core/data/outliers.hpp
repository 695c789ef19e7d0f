#pragma once

#include <span>
#include <vector>

#include "data/statistics.hpp"
#include "data/table.hpp"

// An outlier is one of very few that lie far beyond all others of their column, such as a typing
// error or a glitch of a sensor.
namespace nnrun {

/// For each column, what its training values are clipped to; empty where none is.
struct Clipping {
  std::vector<Limits> inputs, targets;
};

/// Cells are no outliers if the same rows are the most extreme on the other side of the table too,
/// or in a sequence, where effects come later, if both sides have such cells.
Clipping find_outliers(const Table& table, std::span<const Part> parts,
                       std::span<const ColumnSummary> inputs,
                       std::span<const ColumnSummary> targets, const DataSettings& settings,
                       Diagnostics& diagnostics);

/// The few validation rows that lie that far outside the `training` rows' range. Their error would
/// decide which epoch is the best.
std::vector<std::size_t> outlying_validation_rows(const RawColumns& columns,
                                                  std::span<const Part> parts,
                                                  std::span<const ColumnSummary> training,
                                                  std::span<const ColumnSummary> whole);

}  // namespace nnrun
