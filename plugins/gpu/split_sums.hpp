#pragma once

#include <optional>

#include "gpu/target.hpp"
#include "sdk/plan.hpp"

// A long sum with few results keeps few threads busy. Its blocks can be sums of their own.
namespace nnrun::gpu {

struct SplitSum {
  sdk::Node whole_blocks;  ///< One level deeper, in an independent loop of `whole_count`.
  int64_t whole_count = 0;
  std::optional<sdk::Node> short_block;
  sdk::Node tree;
};

/// `sum` has several blocks and lies in the independent loops of `lockstep`. It adds a buffer for
/// the blocks' results.
SplitSum split_sum(const sdk::Node& sum, const sdk::Extents& lockstep,
                   std::vector<sdk::Buffer>& buffers);

/// Splits the sums that gain more by it than another launch costs.
void split_long_sums(sdk::Plan& plan, const Target& target, bool uses_library);

}  // namespace nnrun::gpu
