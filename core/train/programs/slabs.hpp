#pragma once

#include <functional>
#include <vector>

#include "train/programs/example.hpp"

namespace nnrun {

/// A segment of a sequence that is too long to be held at once.
struct Segment {
  Operand first_step;  ///< i32; unused where sequences are whole
  int64_t last_first_step = 0;

  bool is_set() const { return first_step.buffer != NNRUN_UNUSED; }
};

/// How much of a sum over all examples may be in work at once. It changes at most the sign of a
/// zero.
struct SlabLimits {
  int64_t padded_steps = 1;    ///< Of all examples together; a row is one
  int64_t blocks = INT64_MAX;  ///< Each has a copy of the results while it is in work
  /// Whether all blocks may advance together, a part of each at a time.
  bool allows_side_by_side = false;
  int64_t steps = INT64_MAX;  ///< A longer sequence is cut into segments
  /// Whether the loops of an example leave only one level of nesting for the tree of blocks.
  bool nests_deeply = false;
};

/// Consecutive examples that are in work together, and the sums that they go into.
struct Slab {
  ExampleLoop loop;
  std::function<Pick(Axis)> pick;
  Segment segment;
  std::vector<TensorView> sums;
  bool continues = false;  ///< Their chains go on from what `sums` hold
};

/// Sums over all training examples in blocks of `plan.block`, in working memory that doesn't grow
/// with their number. `write` writes the work of one slab, and `models` have its sums' shapes. It
/// stands outside all loops, and returns the totals.
std::vector<TensorView> sum_in_slabs(NamedProgram& program, const Plan& plan,
                                     std::span<const TensorView> models, const SlabLimits& limits,
                                     const std::function<void(Slab)>& write);

}  // namespace nnrun
