#pragma once

#include <cstdint>
#include <vector>

#include "data/forecast/time_grid.hpp"
#include "data/matrix.hpp"
#include "data/schema.hpp"
#include "data/table.hpp"

namespace nnrun {

/// A table's series, one after another, with a step for each time of their grid.
struct SeriesSet {
  static constexpr std::uint32_t no_row = UINT32_MAX;

  TimeGrid grid;
  std::vector<Sequence> series;
  std::vector<std::uint32_t> rows;  ///< For each step, the table's
  std::vector<double> times;        ///< Likewise; empty without a time column
  std::size_t width = 0;            ///< The number of targets
  std::vector<double> targets;      ///< Steps x targets, in the user's units. NaN marks a hole
  Matrix inputs;                    ///< The table's rows, scaled. NaN marks a missing number

  double target(std::size_t step, std::size_t column) const {
    return targets[step * width + column];
  }
  /// Of one target, clipped to its entry in `limits` if there are any.
  std::vector<double> values(Sequence steps, std::size_t column,
                             std::span<const Limits> limits = {}) const;
  /// Whether it has any target.
  bool is_measured(std::size_t step) const;
};

/// All but the values. Records of one name are one series, so that a later file has the history of
/// an earlier one, unless most of their times have other values. A few such times are refused.
SeriesSet lay_out_series(const Table& table, const Timeline& timeline, const TimeGrid& grid,
                         Diagnostics& diagnostics);

void take_targets(const Table& table, SeriesSet& set);
void take_inputs(const Table& table, const Schema& files, SeriesSet& set, Diagnostics& diagnostics,
                 bool is_query = false);

}  // namespace nnrun
