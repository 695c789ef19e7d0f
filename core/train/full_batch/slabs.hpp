#pragma once

#include <cstdint>

namespace nnrun {

/// The memory that a sum over examples takes.
struct SumBytes {
  int64_t example = 0;  ///< While one example is worked on
  int64_t result = 0;   ///< For one copy of all results
};

/// How some blocks of a sum are worked through in bounded memory. It changes no result.
struct Slabs {
  bool is_single = false;         ///< One slab holds all blocks, and nothing below counts
  bool are_side_by_side = false;  ///< The blocks advance together; then there is one group
  /// The tree has two stages, so that few results are held: `groups` of `radix` blocks each.
  int64_t groups = 1, radix = 1;
  int64_t count = 1;  ///< In a block
  int64_t size = 1;   ///< The examples in each
};

/// For `blocks` blocks of `block` examples. `budget` bounds the bytes of the examples in work, down
/// to one example for each block in work, and those of results that are held for speed alone.
Slabs cut_into_slabs(int64_t blocks, int64_t block, SumBytes bytes, int64_t budget);

}  // namespace nnrun
