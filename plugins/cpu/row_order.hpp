#pragma once

#include "cpu/job.hpp"

namespace nnrun::cpu {

/// A flag of our own, on a MATMUL. Its `function` is an `Ending`, and its c that ending's operand.
inline constexpr uint32_t has_ending = 1U << 30;

/// A row group's nodes as a tile runs them.
///
/// A product by shared weights takes over the bias or the slope that follows it. It then
/// `has_ending`.
///
/// Each sum across the rows follows the last node that writes its terms. Their scratch is then free
/// sooner, and a tile stays in the nearest cache.
std::vector<sdk::Node> arrange_for_tiles(const sdk::Group& group, int row_axis,
                                         const Context& context);

}  // namespace nnrun::cpu
