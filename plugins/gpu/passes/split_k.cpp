#include "gpu/passes/split_k.hpp"

#include "gpu/codegen/sums.hpp"
#include "gpu/passes/library_gemms.hpp"
#include "gpu/passes/passes.hpp"
#include "gpu/passes/plan_edits.hpp"
#include "gpu/schedule/tiling.hpp"

namespace nnrun::gpu {
namespace {

void split_if_faster(sdk::Group& group, std::vector<sdk::Group>& front,
                     std::vector<sdk::Buffer>& buffers, const Target& target) {
  Node& sum = group.nodes.front();
  if (group.kind != sdk::Group::Kind::elements || !sum.is_sum()) return;
  // Integers give the same sum in any order, so their chains needn't be long.
  if (sum.out.type == NNRUN_I32 && !sum.has(NNRUN_CONTINUE))
    sum.block = std::min<int64_t>(sum.block, 64);
  if (sum.blocks() == 1 || sum.block == 1 || sum.depth == NNRUN_MAX_DEPTH) return;
  const Tiling whole = choose_tiling(group, target);
  if (whole.staged_input) return;
  const SplitK split = split_sum(sum, group.extents, buffers);
  sdk::Group blocks{group.kind, group.extents, {split.whole_blocks}, group.lower};
  blocks.extents[sum.axis()] = split.whole_count;
  const sdk::Group tree{group.kind, group.extents, {split.tree}, group.lower};
  if (choose_tiling(blocks, target).time.of_kernel + choose_tiling(tree, target).time.of_kernel +
          cost::launch + cost::traffic_time(static_cast<double>(buffers.back().bytes()), target) >=
      whole.time.of_kernel) {
    buffers.pop_back();
    return;
  }
  front.push_back(std::move(blocks));
  if (split.short_block)
    front.push_back({group.kind, group.extents, {*split.short_block}, group.lower});
  group.nodes.front() = split.tree;
}

}  // namespace

Node join_blocks(Node sum, const Operand& blocks) {
  if (sum.opcode == NNRUN_MATMUL) sum.function = NNRUN_ADD;
  sum.opcode = NNRUN_REDUCE;
  sum.flags = joins_split_k;
  sum.k = sum.blocks();
  sum.block = 1;
  sum.in[0] = blocks;
  sum.in[1] = sum.in[2] = {NNRUN_UNUSED};
  return sum;
}

SplitK split_sum(const Node& sum, const sdk::Extents& lockstep, std::vector<sdk::Buffer>& buffers) {
  const int64_t size = sum.m * sum.n;
  Operand parts = add_local(buffers, sum.out.type, sum.blocks() * size, sum.depth, lockstep);
  parts.stride[NNRUN_AXIS_M] = sum.m > 1 ? sum.n : 0;
  parts.stride[NNRUN_AXIS_N] = sum.n > 1 ? 1 : 0;

  SplitK split{sum, sum.k / sum.block, std::nullopt, sum};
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

  parts.stride[NNRUN_AXIS_K] = size;
  split.tree = join_blocks(sum, parts);
  return split;
}

void split_long_sums(Lowering& lowering) {
  std::map<const sdk::Group*, Target> shares;
  sdk::for_each_wave(lowering.plan->stages, [&](const sdk::Stage& wave) {
    const Target sized = sized_for(wave, lowering.target);
    for (const sdk::Group& it : wave.groups) shares[&it] = cost::share_of(it, wave, sized);
  });
  edit_groups(*lowering.plan, [&](sdk::Group& group, std::vector<sdk::Group>& front) {
    if (as_library_gemm(group, lowering.target)) return;
    split_if_faster(group, front, lowering.plan->buffers, shares.at(&group));
  });
}

}  // namespace nnrun::gpu
