#pragma once

#include <vector>

#include "sdk/tree.hpp"

// Rewrites that cut a sum into subtrees, so that threads or lanes can work on them side by side.
// The partial sums go to a new buffer, and a later node joins them in the rest of the sum's tree.
namespace nnrun::cpu {

/// A flag of our own, on a joining REDUCE. Its chains start at -0, which leaves a term as it is.
inline constexpr uint32_t joins_subtrees = 1U << 31;

/// The elements from the partial sum of one share of rows to the next. No two share a cache line.
int64_t share_stride(const sdk::Node& sum);

/// Makes a sum across rows write the first of `shares` partial sums, and returns the joining node.
/// `lockstep` has the counts of the independent loops around both.
sdk::Node split_into_shares(sdk::Node& sum, int64_t shares, const sdk::Extents& lockstep,
                            std::vector<sdk::Buffer>& buffers);

}  // namespace nnrun::cpu
