#include "cpu/passes/split_k.hpp"

#include "cpu/passes/passes.hpp"
#include "cpu/passes/rewriting.hpp"
#include "cpu/schedule/tiling.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;

/// A tile of fewer spends much of its time on packing.
constexpr int64_t results_of_a_thread = 192 * 192;

/// A REDUCE with the result of `sum`, whose terms are `count` partial sums, `stride` apart in a new
/// buffer.
Node join_of(Node sum, int64_t count, int64_t stride, const sdk::Extents& lockstep,
             std::vector<sdk::Buffer>& buffers) {
  sdk::Operand terms = add_local(sum, count * stride, lockstep, buffers);
  terms.stride[NNRUN_AXIS_M] = sum.m > 1 ? sum.n : 0;
  terms.stride[NNRUN_AXIS_N] = sum.n > 1 ? 1 : 0;
  terms.stride[NNRUN_AXIS_K] = stride;

  if (sum.opcode == NNRUN_MATMUL) sum.function = NNRUN_ADD;
  sum.opcode = NNRUN_REDUCE;
  sum.flags = joins_subtrees;
  sum.k = count;
  sum.block = 1;
  sum.in[0] = terms;
  sum.in[1] = {.buffer = NNRUN_UNUSED};
  return sum;
}

/// Whether a node is a long sum with too few results to fill a vector or to share among threads, or
/// one down the columns of a matrix, of whose rows each thread would read only a sliver.
bool gains_from_split_k(const Node& node, const sdk::Extents& lockstep, int threads) {
  if (!node.is_sum() || node.has(NNRUN_ACROSS | joins_subtrees) || node.depth == NNRUN_MAX_DEPTH)
    return false;
  const int64_t planes = sdk::volume(lockstep);
  const int64_t results = node.m * node.n;
  const int64_t narrower = std::min(node.m, node.n);
  if (results < 4) return node.block > 1 && node.blocks() >= 8 && planes < 4;
  // The partial sums are then fewer than the terms.
  if (node.blocks() == 1 || node.block < std::max<int64_t>(narrower, 64)) return false;
  if (narrower > 1) return planes < threads && results < threads * results_of_a_thread;
  const sdk::Operand& matrix = node.in[node.opcode == NNRUN_MATMUL && node.m == 1 ? 1 : 0];
  return node.blocks() >= 8 && planes < 4 && results >= 256 && matrix.stride[NNRUN_AXIS_K] != 1;
}

/// The nodes to stand for such a sum, with an independent loop over its blocks.
std::vector<Node> split_k(const Node& sum, const sdk::Extents& lockstep,
                          std::vector<sdk::Buffer>& buffers) {
  const int64_t stride = sum.m * sum.n;
  Node join = join_of(sum, sum.blocks(), stride, lockstep, buffers);
  join.flags |= sum.flags;
  Node loop{{.opcode = NNRUN_LOOP, .flags = NNRUN_INDEPENDENT, .count = sum.k / sum.block}};
  loop.index = sum.index;
  loop.depth = sum.depth;
  Node whole = sum;
  whole.k = sum.block;
  whole.out = join.in[0];
  whole.out.stride[NNRUN_AXIS_K] = 0;
  Node rest = whole;
  rest.k = sum.k % sum.block;
  rest.out.offset = loop.count * stride;

  ++whole.depth;
  whole.out.stride[loop.axis()] = loop.count > 1 ? stride : 0;
  for (int input = 0; sum.is_term(input); ++input) {
    const int64_t step = sum.in[input].stride[NNRUN_AXIS_K] * sum.block;
    whole.in[input].stride[loop.axis()] = loop.count > 1 ? step : 0;
    rest.in[input].offset += loop.count * step;
  }
  loop.children = {whole};
  if (rest.k == 0) return {loop, join};
  return {loop, rest, join};
}

}  // namespace

int64_t share_stride(const Node& sum) { return round_up(sum.m * sum.n, 16); }

Node split_into_shares(Node& sum, int64_t shares, const sdk::Extents& lockstep,
                       std::vector<sdk::Buffer>& buffers) {
  Node join = join_of(sdk::lift_out_of_loop(sum), shares, share_stride(sum), lockstep, buffers);
  sum.out = join.in[0];
  sum.out.stride[NNRUN_AXIS_K] = 0;
  return join;
}

void split_long_sums(Lowering& lowering) {
  rewrite_nodes(lowering, [&](const Node& node, const Surroundings& around) {
    if (is_independent(node) && !holds(node, is_independent)) return std::vector{node};
    return gains_from_split_k(node, around.lockstep, around.threads)
               ? split_k(node, around.lockstep, lowering.tree.buffers)
               : std::vector<Node>();
  });
}

}  // namespace nnrun::cpu
