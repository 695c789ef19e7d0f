#pragma once

#include "cpu/writer.hpp"

namespace nnrun::cpu {

/// Whether a sum is a matrix product over these two axes: one factor is the same in all lanes, and
/// the other in all rows. Other sums take one row at a time.
bool is_matrix_product(const sdk::Node& node, int row_axis, int lane_axis);

/// Writes the steps of the sum at the head of an element group, and returns the scratch in which
/// they leave the tile's results. Terms pass through cache a chunk at a time, packed where their
/// strides would hinder the kernel.
View write_element_sum(Writer& writer, const sdk::Node& node, const Tile& tile, Views views);

}  // namespace nnrun::cpu
