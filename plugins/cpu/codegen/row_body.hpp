#pragma once

#include "cpu/codegen/across.hpp"
#include "cpu/codegen/row_values.hpp"

namespace nnrun::cpu {

/// The steps that take a tile of rows through a group's body. The tile has those rows as its lanes.
Steps write_row_body(const sdk::Group& group, const std::vector<AcrossSum>& sums, int row_axis,
                     const Tile& tile, const RowValues& layout, const Context& context,
                     Scratch& scratch);

}  // namespace nnrun::cpu
