#pragma once

#include <functional>
#include <vector>

#include "graph/lowering.hpp"
#include "training/named_program.hpp"

namespace nnrun {

/// Consecutive blocks of a sum that are a whole subtree of it.
struct Subtree {
  int64_t first = 0;
  int64_t count = 0;
};

/// Writes the instructions that sum a subtree's blocks, in the tree's order, into local tensors.
using SubtreeSums = std::function<std::vector<TensorView>(Subtree)>;

/// Sums over the training rows, in `blocks` blocks, which several devices may share. Returns the
/// totals, which every device then has. It stands outside all loops, or right in the ranged one.
std::vector<TensorView> sum_over_shards(NamedProgram& program, int64_t blocks,
                                        const SubtreeSums& write);

}  // namespace nnrun
