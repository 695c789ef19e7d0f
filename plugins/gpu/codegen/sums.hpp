#pragma once

#include "gpu/codegen/expressions.hpp"
#include "gpu/flags.hpp"

// Sums in the ABI's order: a chain for each block, and a tree over the blocks.
namespace nnrun::gpu {

/// The blocks in one of `slices` equal subtrees, a power of two.
int64_t blocks_in_slice(const Node& sum, int slices);
/// The subtrees that may be pending at once.
int64_t pending_levels(int64_t blocks);

/// What changes no bit of what it is combined with.
Expr nothing_of(const Node& sum);
/// What a chain starts at, where `continued` is the value of its c.
Expr chain_start(const Node& sum, const Expr& continued);

/// A sum's inputs at `var::k`.
struct Terms {
  Expr a, b, c;
  /// Whether a, and b, are places from which four terms are one aligned load.
  std::array<bool, 2> in_quads{};

  int run() const { return in_quads[0] || in_quads[1] ? 4 : 1; }
};

/// Takes the chain in `result` through a run of terms, unless `counts` is false.
void add_run(Code& code, const Node& sum, const Terms& terms, const Expr& first_term,
             const Expr& result, const Expr& counts = true);

/// One thread's sum of all blocks, or of one of several slices.
Expr sum_slice(Code& code, const Node& sum, const Terms& terms, int64_t unroll, int slices = 1,
               const Expr& slice = 0);

/// Joins a finished block with the subtrees that are pending, like a carry in binary counting: each
/// low 1 of `block` is a finished subtree to its left. The last block takes up all. `take_up` and
/// `put_aside` get the level.
void carry_block(Code& code, const Expr& block, int64_t blocks, const Expr& first_level,
                 int64_t unroll, const Code::Turn& take_up, const Code::Turn& put_aside);

/// The tree over the results of slices, which lie `apart` from `results` on.
Expr join_slices(Code& code, const Node& sum, int slices, const Expr& results, const Expr& first,
                 int64_t apart);

}  // namespace nnrun::gpu
