#include "gpu/split_sums.hpp"

#include "gpu/library_products.hpp"
#include "gpu/plan_edits.hpp"
#include "gpu/sums.hpp"
#include "gpu/tiling.hpp"

namespace nnrun::gpu {
namespace {

/// In the cycles of tiling.cpp's model.
constexpr double cost_of_a_launch = 3000;

void split_if_faster(sdk::Group& group, std::vector<sdk::Group>& front,
                     std::vector<sdk::Buffer>& buffers, const Target& target) {
  const Node& sum = group.nodes.front();
  if (group.kind != sdk::Group::Kind::elements || !sum.is_sum() || sum.blocks() == 1 ||
      sum.block == 1 || sum.depth == NNRUN_MAX_DEPTH)
    return;
  const Tiling whole = choose_tiling(group, target);
  if (whole.staged_input) return;
  const SplitSum split = split_sum(sum, group.extents, buffers);
  sdk::Group blocks{group.kind, group.extents, {split.whole_blocks}, group.lower};
  blocks.extents[sum.axis()] = split.whole_count;
  const sdk::Group tree{group.kind, group.extents, {split.tree}, group.lower};
  if (choose_tiling(blocks, target).cycles + choose_tiling(tree, target).cycles +
          cost_of_a_launch >=
      whole.cycles) {
    buffers.pop_back();
    return;
  }
  front.push_back(std::move(blocks));
  if (split.short_block)
    front.push_back({group.kind, group.extents, {*split.short_block}, group.lower});
  group.nodes.front() = split.tree;
}

}  // namespace

SplitSum split_sum(const Node& sum, const sdk::Extents& lockstep,
                   std::vector<sdk::Buffer>& buffers) {
  const int64_t size = sum.m * sum.n;
  Operand parts = add_local(buffers, sum.out.type, sum.blocks() * size, sum.depth, lockstep);
  parts.stride[NNRUN_AXIS_M] = sum.m > 1 ? sum.n : 0;
  parts.stride[NNRUN_AXIS_N] = sum.n > 1 ? 1 : 0;

  SplitSum split{sum, sum.k / sum.block, std::nullopt, sum};
  Node& whole = split.whole_blocks;
  whole.out = parts;
  whole.k = sum.block;
  Node last = whole;
  last.k = last.block = sum.k % sum.block;
  const auto step_on = [&](Operand& of_whole, Operand& of_last, int64_t stride) {
    of_whole.stride[sum.axis()] = split.whole_count > 1 ? stride : 0;
    of_last.offset += split.whole_count * stride;
  };
  step_on(whole.out, last.out, size);
  for (int input = 0; input < 2; ++input)
    step_on(whole.in[input], last.in[input], sum.in[input].stride[NNRUN_AXIS_K] * sum.block);
  ++whole.depth;
  if (last.k > 0) split.short_block = last;

  Node& tree = split.tree;
  if (sum.opcode == NNRUN_MATMUL) tree.function = NNRUN_ADD;
  tree.opcode = NNRUN_REDUCE;
  tree.flags = adds_subtotals;
  tree.k = sum.blocks();
  tree.block = 1;
  parts.stride[NNRUN_AXIS_K] = size;
  tree.in[0] = parts;
  tree.in[1] = {NNRUN_UNUSED};
  return split;
}

void split_long_sums(sdk::Plan& plan, const Target& target, bool uses_library) {
  edit_groups(plan.stages, [&](sdk::Group& group, std::vector<sdk::Group>& front) {
    if (!uses_library || !as_library_product(group))
      split_if_faster(group, front, plan.buffers, target);
  });
  plan.is_private.resize(plan.buffers.size());
}

}  // namespace nnrun::gpu
