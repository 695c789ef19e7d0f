#include <algorithm>

#include "cpu/passes/passes.hpp"
#include "cpu/passes/rewriting.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;

bool lies_in(const Node& loop, int index) {
  return loop.index <= index && index <= loop.index + int64_t{loop.body};
}

std::vector<bool> find_member_buffers(const sdk::Tree& tree, const std::vector<Node>& loops) {
  std::vector<bool> found(tree.buffers.size());
  sdk::for_each_leaf(tree.nodes, [&](const Node& node) {
    for (const Node& loop : loops) {
      if (!lies_in(loop, node.index)) continue;
      for (const sdk::Operand& operand : {node.out, node.in[0], node.in[1], node.in[2]}) {
        if (operand.buffer < 0) continue;
        found[operand.buffer] = tree.buffers[operand.buffer].depth > loop.depth;
      }
    }
  });
  return found;
}

/// Scratch holds only what is new at each point of its group.
void unmark_outer_buffers(sdk::Plan& plan) {
  sdk::for_each_wave(plan.stages, [&](const sdk::Stage& wave) {
    for (const sdk::Group& group : wave.groups) {
      sdk::for_each_leaf(group.nodes, [&](const Node& node) {
        for (const sdk::Operand& operand : {node.out, node.in[0], node.in[1], node.in[2]}) {
          if (operand.buffer >= 0 && plan.buffers[operand.buffer].depth < group.nodes[0].depth) {
            plan.is_private[operand.buffer] = false;
          }
        }
      });
    }
  });
}

bool reads(const Node& node, int32_t buffer) {
  return std::ranges::count(node.in, buffer, &sdk::Operand::buffer) > 0;
}

}  // namespace

bool Lowering::is_member_loop(const sdk::Stage& stage) const {
  const sdk::Stage* first = &stage;
  while (first->is_loop()) first = &first->body.front();
  return std::ranges::any_of(member_loops, [&](const Node& loop) {
    return loop.axis() == stage.axis && lies_in(loop, first->groups.front().nodes.front().index);
  });
}

void fuse(Lowering& lowering) {
  const sdk::Policy policy{
      .is_light = [&](const Node& node, int64_t,
                      bool) { return lowering.in_row_groups.contains(node.index); },
      .keeps_sums =
          [&](const Node& loop) {
            return lowering.rows_in_share.contains(loop.children.back().index);
          }};
  lowering.belongs_to_member = find_member_buffers(lowering.tree, lowering.member_loops);
  lowering.plan = sdk::make_plan(std::exchange(lowering.tree, {}), policy);
  unmark_outer_buffers(lowering.plan);
}

void hoist_sums(Lowering& lowering) {
  for_each_group(lowering.plan.stages, [](sdk::Group& group) {
    std::vector<Node>& nodes = group.nodes;
    for (auto sum = nodes.begin(); sum != nodes.end(); ++sum) {
      if (!is_across(*sum)) continue;
      auto place = sum;
      while (place != nodes.begin() && !place[-1].is_loop() && !reads(*sum, place[-1].out.buffer))
        --place;
      std::rotate(std::find_if_not(place, sum, is_across), sum, sum + 1);
    }
  });
}

}  // namespace nnrun::cpu
