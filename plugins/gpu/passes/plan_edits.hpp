#pragma once

#include <functional>

#include "sdk/plan.hpp"

// What the passes that adapt a plan to a GPU share.
namespace nnrun::gpu {

using GroupEdit = std::function<void(sdk::Group&, std::vector<sdk::Group>& front)>;

/// Lets `edit` change each group, and put work into a new wave in front of the group's. It may
/// add buffers.
void edit_groups(sdk::Plan& plan, const GroupEdit& edit);

/// Lets `edit` change each independent loop, inner ones first. It also gets the counts of that loop
/// and of the independent ones around it.
void for_each_independent_loop(std::vector<sdk::Node>& nodes,
                               const std::function<void(sdk::Node&, const sdk::Extents&)>& edit,
                               const sdk::Extents& lockstep = sdk::unit_extents);

/// A node that copies m x n elements, and goes by the index and name of `model`.
sdk::Node copy_node(const sdk::Node& model, int64_t m, int64_t n, const sdk::Operand& out,
                    const sdk::Operand& in);

/// Leaves any other node as it is.
void make_product_of_one_term_a_map(sdk::Node& node);

template <typename Visit>
void for_each_operand(sdk::Node& node, const Visit& visit) {
  for (sdk::Operand* operand : {&node.out, &node.in[0], &node.in[1], &node.in[2]}) visit(*operand);
}

/// Likewise of all that a loop holds.
template <typename Visit>
void for_each_operand_within(sdk::Node& loop, const Visit& visit) {
  for (sdk::Node& node : loop.children)
    node.is_loop() ? for_each_operand_within(node, visit) : for_each_operand(node, visit);
}

/// A new local buffer inside `depth` loops, with `count` elements for each point of those in
/// `lockstep`.
sdk::Operand add_local(std::vector<sdk::Buffer>& buffers, uint32_t type, int64_t count, int depth,
                       const sdk::Extents& lockstep);

}  // namespace nnrun::gpu
