#pragma once

#include <functional>
#include <vector>

#include "ir/named_program.hpp"
#include "ir/parallel/tree.hpp"
#include "ir/program.hpp"

namespace nnrun {

/// Writes the instructions that sum a subtree's blocks, in the tree's order, into local tensors
/// of one type. It is called once or more, on a device without a share too.
using SubtreeSums = std::function<std::vector<TensorView>(Subtree)>;

/// Sums over the training rows, in `blocks` blocks, which several devices may share. Returns the
/// totals, which every device then has. It stands outside all loops, or right in the ranged one.
std::vector<TensorView> sum_over_shards(NamedProgram& program, int64_t blocks,
                                        const SubtreeSums& write);

}  // namespace nnrun
