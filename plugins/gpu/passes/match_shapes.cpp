// A map that takes a product's m x n results as one line gets the product's shape, so that it can
// become its epilogue.
#include <algorithm>
#include <map>

#include "gpu/passes/passes.hpp"
#include "gpu/passes/plan_edits.hpp"

namespace nnrun::gpu {
namespace {

using sdk::Node;

void take_shape(Node& map, const Node& source) {
  if (map.opcode != NNRUN_MAP || map.flags != 0 || map.m != 1 || map.n != source.m * source.n)
    return;
  Node reshaped = map;
  reshaped.m = source.m;
  reshaped.n = source.n;
  for_each_operand(reshaped, [&](sdk::Operand& it) {
    it.stride[NNRUN_AXIS_M] = source.n * it.stride[NNRUN_AXIS_N];
    if (source.n == 1) it.stride[NNRUN_AXIS_N] = 0;
  });
  const auto is_result = [&](const sdk::Operand& it) { return sdk::same_view(it, source.out); };
  if (std::ranges::any_of(reshaped.in, is_result)) map = std::move(reshaped);
}

}  // namespace

void match_shapes(Lowering& lowering) {
  for_each_independent_loop(lowering.tree.nodes, [&](Node& loop, const sdk::Extents& lockstep) {
    std::map<int, const Node*> writers;  // The last of each buffer
    std::set<const Node*> in_gemms;
    for (Node& node : loop.children) {
      if (node.is_loop()) continue;
      const int64_t given_m = node.m;
      // It can only join what gives it its last input.
      const Node* source = nullptr;
      for (const sdk::Operand& input : node.in)
        source = std::max(source, writers[input.buffer], std::less());
      if (in_gemms.contains(source)) take_shape(node, *source);
      const bool is_gemm =
          node.opcode == NNRUN_MATMUL && node.m > 1 &&
          !cost::suits_row_kernel(node, sdk::volume(lockstep), false, lowering.target);
      if (is_gemm || node.m != given_m) in_gemms.insert(&node);
      writers[node.out.buffer] = &node;
    }
  });
}

}  // namespace nnrun::gpu
