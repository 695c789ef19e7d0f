#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "cpu/passes/lowering.hpp"

// What the rewrites of a program's tree share.
namespace nnrun::cpu {

/// Whether a wanted node lies in a loop, at any depth.
inline bool holds(const sdk::Node& loop, const std::function<bool(const sdk::Node&)>& is_wanted) {
  return std::ranges::any_of(loop.children, [&](const sdk::Node& child) {
    return is_wanted(child) || holds(child, is_wanted);
  });
}

inline bool is_independent(const sdk::Node& node) {
  return node.is_loop() && node.has(NNRUN_INDEPENDENT);
}

inline bool is_across(const sdk::Node& node) { return !node.is_loop() && node.has(NNRUN_ACROSS); }

/// The first element of a new local buffer, with `count` elements for each point of `lockstep`,
/// which has the counts of the independent loops around `user`.
inline sdk::Operand add_local(const sdk::Node& user, int64_t count, const sdk::Extents& lockstep,
                              std::vector<sdk::Buffer>& buffers) {
  sdk::Operand local{.buffer = static_cast<int32_t>(buffers.size()), .type = user.out.type};
  int64_t total = count;
  for (int axis = NNRUN_AXIS_LOOP; axis < NNRUN_AXIS_COUNT; ++axis) {
    if (lockstep[axis] > 1) local.stride[axis] = std::exchange(total, total * lockstep[axis]);
  }
  buffers.push_back({local.type, true, user.depth, count, total});
  return local;
}

struct Surroundings {
  sdk::Extents lockstep = sdk::unit_extents;  ///< The counts of the independent loops.
  int threads = 1;
};

/// Gives the nodes that stand for one, or none to keep it and to look inside it.
using NodeRewrite = std::function<std::vector<sdk::Node>(sdk::Node&, const Surroundings&)>;

inline void rewrite_nodes(std::vector<sdk::Node>& nodes, const Lowering& lowering,
                          const Surroundings& around, const NodeRewrite& rewrite) {
  for (sdk::Node& node : std::exchange(nodes, {})) {
    if (std::vector<sdk::Node> others = rewrite(node, around); !others.empty()) {
      std::ranges::move(others, back_inserter(nodes));
      continue;
    }
    Surroundings inner = around;
    if (is_independent(node)) inner.lockstep[node.axis()] = node.count;
    if (std::ranges::count(lowering.member_loops, node.index, &sdk::Node::index) > 0)
      inner.threads = 1;
    rewrite_nodes(node.children, lowering, inner, rewrite);
    nodes.push_back(std::move(node));
  }
}

inline void rewrite_nodes(Lowering& lowering, const NodeRewrite& rewrite) {
  rewrite_nodes(lowering.tree.nodes, lowering, {.threads = lowering.threads}, rewrite);
}

void for_each_group(std::vector<sdk::Stage>& stages, const auto& visit) {
  for (sdk::Stage& stage : stages) {
    for_each_group(stage.body, visit);
    for (sdk::Group& group : stage.groups) visit(group);
  }
}

/// The part of a view that begins at the point (m, n).
inline sdk::Operand from_point(sdk::Operand view, int64_t m, int64_t n) {
  view.offset += m * view.stride[NNRUN_AXIS_M] + n * view.stride[NNRUN_AXIS_N];
  return view;
}

}  // namespace nnrun::cpu
