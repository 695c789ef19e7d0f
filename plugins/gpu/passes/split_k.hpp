#pragma once

#include <optional>

#include "sdk/plan.hpp"

// A long sum with few results keeps few threads busy. Its blocks can be sums of their own.
namespace nnrun::gpu {

struct SplitK {
  sdk::Node whole_blocks;  ///< One level deeper, in an independent loop of `whole_count`.
  int64_t whole_count = 0;
  std::optional<sdk::Node> short_block;
  sdk::Node tree;
};

/// What takes the place of `sum`, given its blocks' results along the k of `blocks`.
sdk::Node join_blocks(sdk::Node sum, const sdk::Operand& blocks);

/// `sum` has several blocks and lies in the independent loops of `lockstep`. It adds a buffer for
/// the blocks' results.
SplitK split_sum(const sdk::Node& sum, const sdk::Extents& lockstep,
                 std::vector<sdk::Buffer>& buffers);

}  // namespace nnrun::gpu
