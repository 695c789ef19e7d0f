// Dead stores: of a fill whose middle the next node overwrites, such as a convolution's padding,
// only the margins are left.
#include <algorithm>

#include "gpu/passes/passes.hpp"
#include "gpu/passes/plan_edits.hpp"

namespace nnrun::gpu {
namespace {

using sdk::Node;

bool writes_a_line(const Node& node) {
  return node.opcode == NNRUN_MAP && node.flags == 0 && node.m == 1 &&
         node.out.stride[NNRUN_AXIS_N] == 1;
}

bool overwrites_middle(const Node& next, const Node& fill) {
  const int64_t start = next.out.offset - fill.out.offset;
  return writes_a_line(fill) && fill.function == NNRUN_COPY &&
         fill.in[0].buffer == NNRUN_CONSTANT && writes_a_line(next) &&
         next.out.buffer == fill.out.buffer &&
         std::ranges::equal(next.out.stride, fill.out.stride) && start >= 0 &&
         start + next.n <= fill.n &&
         std::ranges::count(next.in, fill.out.buffer, &sdk::Operand::buffer) == 0;
}

void add_margin(std::vector<Node>& nodes, Node fill, int64_t first, int64_t end) {
  if (first == end) return;
  fill.out.offset = first;
  fill.n = end - first;
  if (fill.n == 1) fill.out.stride[NNRUN_AXIS_N] = 0;
  fill.flags |= is_launched;
  nodes.push_back(std::move(fill));
}

}  // namespace

void trim_fills(Lowering& lowering) {
  for_each_independent_loop(lowering.tree.nodes, [&](Node& loop, const sdk::Extents& lockstep) {
    std::vector<Node> nodes;
    for (Node& node : loop.children) {
      if (!nodes.empty() && overwrites_middle(node, nodes.back()) &&
          !cost::suits_row_kernel(node, sdk::volume(lockstep), false, lowering.target)) {
        const Node fill = std::move(nodes.back());
        nodes.pop_back();
        add_margin(nodes, fill, fill.out.offset, node.out.offset);
        add_margin(nodes, fill, node.out.offset + node.n, fill.out.offset + fill.n);
      }
      nodes.push_back(std::move(node));
    }
    loop.children = std::move(nodes);
  });
}

}  // namespace nnrun::gpu
