#pragma once

#include "cpu/codegen/job.hpp"

namespace nnrun::cpu {

/// The elements of each value that a strip keeps in the L1 cache.
inline constexpr int64_t strip_elements = 1024;

/// A chunk of a product's packed factor then takes at most half of the L2 cache.
int64_t most_product_lanes(const Context& context, uint32_t type);

/// An element group, with its axes merged where they can be, and cut into tiles. It stays
/// `lower` only if its rows and lanes are still m and n.
struct ElementLayout {
  sdk::Group group;
  int row_axis = NNRUN_AXIS_M;
  int lane_axis = NNRUN_AXIS_N;
  int64_t rows = 1;  ///< With `lanes`, the size of a tile that isn't at an edge.
  int64_t lanes = 1;
  int64_t unit = 1;  ///< Lanes are padded to a multiple of this.
  double cycles = 0;
};

/// Cuts a lower group into panels of columns, each of which begins on the diagonal.
std::vector<sdk::Group> cut_into_panels(const sdk::Group& group, const Context& context);

ElementLayout lay_out(const sdk::Group& group, const Context& context);

}  // namespace nnrun::cpu
