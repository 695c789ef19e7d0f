#pragma once

#include "gpu/codegen/epilogue.hpp"
#include "gpu/codegen/fragment.hpp"
#include "gpu/schedule/tiling.hpp"

// The two ways to run a group of elements that starts with a sum.
namespace nnrun::gpu {

/// It reads its terms straight from memory. Each point has a thread for each slice.
Code write_direct_sum(const sdk::Group& group, const sdk::Plan& plan, const Tiling& tiling,
                      const Target& target);

/// A work-group computes one tile of the result, `depth` terms a step, through stages in shared
/// memory, which each hold a tile of both operands. Its threads form slices, which take equal
/// subtrees of the blocks.
Code write_tiled_gemm(const sdk::Group& group, const sdk::Plan& plan, const Tiling& tiling,
                      const Target& target);

}  // namespace nnrun::gpu
