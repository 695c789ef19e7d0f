#pragma once

#include <functional>

#include "sdk/plan.hpp"

// What the passes that adapt a plan to a GPU share.
namespace nnrun::gpu {

/// Lets `edit` change each group, and put work into a new wave in front of the group's.
void edit_groups(std::vector<sdk::Stage>& stages,
                 const std::function<void(sdk::Group&, std::vector<sdk::Group>& front)>& edit);

/// A new local buffer inside `depth` loops, with `count` elements for each point of those in
/// `lockstep`.
sdk::Operand add_local(std::vector<sdk::Buffer>& buffers, uint32_t type, int64_t count, int depth,
                       const sdk::Extents& lockstep);

}  // namespace nnrun::gpu
