#pragma once

#include <functional>

#include "sdk/plan.hpp"

// What the passes that adapt a plan to a GPU share.
namespace nnrun::gpu {

using GroupEdit = std::function<void(sdk::Group&, std::vector<sdk::Group>& front)>;

/// Lets `edit` change each group, and put work into a new wave in front of the group's. It may
/// add buffers.
void edit_groups(sdk::Plan& plan, const GroupEdit& edit);

/// A new local buffer inside `depth` loops, with `count` elements for each point of those in
/// `lockstep`.
sdk::Operand add_local(std::vector<sdk::Buffer>& buffers, uint32_t type, int64_t count, int depth,
                       const sdk::Extents& lockstep);

}  // namespace nnrun::gpu
