// Products that continue each other's chains, such as a convolution's taps, become one product with
// a folded k. Its chains then stay in registers, where each part would load and store them.
#include <algorithm>

#include "gpu/passes/passes.hpp"
#include "gpu/passes/plan_edits.hpp"

namespace nnrun::gpu {
namespace {

using sdk::Node;

/// Whether `next` goes on with the chains of `last`, on terms that lie alike but start elsewhere.
bool continues(const Node& next, const Node& last) {
  const auto lies_alike = [&](int input) {
    sdk::Operand moved = next.in[input];
    moved.offset = last.in[input].offset;
    return sdk::same_view(moved, last.in[input]);
  };
  return next.opcode == NNRUN_MATMUL && next.flags == (last.flags | NNRUN_CONTINUE) &&
         next.m == last.m && next.n == last.n && next.k == last.k && next.folds == last.folds &&
         sdk::same_view(next.out, last.out) && sdk::same_view(next.in[2], last.out) &&
         lies_alike(0) && lies_alike(1);
}

/// What takes the terms from the end of `last` to the start of `next`.
sdk::Fold fold_between(const Node& last, const Node& next) {
  const auto jump = [&](int input) {
    return next.in[input].offset - last.from_term(input, last.k).offset;
  };
  return {last.k, {jump(0), jump(1)}};
}

/// Joins each run of evenly spaced products, and says whether there was one.
bool join_runs(std::vector<Node>& nodes, int64_t rows, const Target& target) {
  std::vector<Node> joined;
  for (size_t first = 0, end = 0; first < nodes.size(); first = end) {
    Node& head = joined.emplace_back(nodes[first]);
    end = first + 1;
    if (head.opcode != NNRUN_MATMUL || head.k == 0 || head.blocks() > 1 ||
        head.has(NNRUN_ACROSS | is_in_row_tile) || end == nodes.size() ||
        cost::suits_row_kernel(head, rows, false, target) || !continues(nodes[end], head)) {
      continue;
    }
    const sdk::Fold fold = fold_between(head, nodes[end]);
    while (end < nodes.size() && continues(nodes[end], nodes[end - 1]) &&
           fold_between(nodes[end - 1], nodes[end]) == fold) {
      ++end;
    }
    head.block = head.k *= static_cast<int64_t>(end - first);
    if (fold.jumps != std::array<int64_t, 2>{}) head.folds.push_back(fold);
  }
  return std::exchange(nodes, joined).size() > joined.size();
}

}  // namespace

void join_products(Lowering& lowering) {
  for_each_independent_loop(lowering.tree.nodes, [&](Node& loop, const sdk::Extents& lockstep) {
    // An image's taps join along its lines first, and then down them.
    while (join_runs(loop.children, sdk::volume(lockstep), lowering.target)) {
    }
  });
}

}  // namespace nnrun::gpu
