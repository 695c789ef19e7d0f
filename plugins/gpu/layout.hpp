#pragma once

#include <vector>

#include "sdk/tree.hpp"

// How points and operands are laid out, for the passes, the schedule and the writers alike.
namespace nnrun::gpu {

using sdk::Node;
using sdk::Operand;

/// The axes whose extent isn't 1, in the order n, m, and the loops from the inside out.
std::vector<int> moving_axes(const sdk::Extents& extents);

/// A line of a matrix in shared memory: whole quads, and an odd number of them, so that
/// neighbouring lines start in different banks.
inline int64_t padded_line(int64_t count) {
  return count == 1 ? 1 : (sdk::divide_up(count, 4) | 1) * 4;
}

/// How many elements along `axis`, from any multiple of that, are one aligned load: 4, 2 or 1.
int aligned_run(const Operand& operand, int axis);
/// Likewise of a sum's a or b, within its blocks and folds.
int aligned_run(const Node& sum, int input, int axis);
inline bool loads_in_quads(const Operand& it, int axis) { return aligned_run(it, axis) == 4; }

}  // namespace nnrun::gpu
