#include "cpu/subtotals.hpp"

#include "cpu/rewriting.hpp"
#include "cpu/tiling.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;

/// A REDUCE with the result of `sum`, whose terms are `count` subtotals, `stride` apart in a new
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

}  // namespace

int64_t share_stride(const Node& sum) { return round_up(sum.m * sum.n, 16); }

Node split_into_shares(Node& sum, int64_t shares, const sdk::Extents& lockstep,
                       std::vector<sdk::Buffer>& buffers) {
  Node join = join_of(sdk::lift_out_of_loop(sum), shares, share_stride(sum), lockstep, buffers);
  sum.out = join.in[0];
  sum.out.stride[NNRUN_AXIS_K] = 0;
  return join;
}

bool gains_from_split_blocks(const Node& node, const sdk::Extents& lockstep) {
  if (!node.is_sum() || node.flags != 0 || node.block == 1 || node.blocks() < 8) return false;
  if (sdk::volume(lockstep) >= 4) return false;
  if (node.m * node.n < 4) return true;
  const sdk::Operand& matrix = node.in[node.opcode == NNRUN_MATMUL && node.m == 1 ? 1 : 0];
  return std::min(node.m, node.n) == 1 && node.block >= 64 && node.m * node.n >= 256 &&
         matrix.stride[NNRUN_AXIS_K] != 1;
}

std::vector<Node> split_into_blocks(const Node& sum, const sdk::Extents& lockstep,
                                    std::vector<sdk::Buffer>& buffers) {
  const int64_t results = sum.m * sum.n;
  const Node join = join_of(sum, sum.blocks(), results, lockstep, buffers);
  const int64_t whole_blocks = sum.k / sum.block;
  Node whole = sum;
  whole.k = sum.block;
  whole.out = join.in[0];
  whole.out.stride[NNRUN_AXIS_K] = 0;
  Node rest = whole;
  rest.k = sum.k % sum.block;
  rest.out.offset = whole_blocks * results;

  const int free_axis = sum.n == 1 ? NNRUN_AXIS_N : NNRUN_AXIS_M;
  (sum.n == 1 ? whole.n : whole.m) = whole_blocks;
  whole.out.stride[free_axis] = results;
  for (int input = 0; sum.is_term(input); ++input) {
    const int64_t stride = sum.in[input].stride[NNRUN_AXIS_K] * sum.block;
    whole.in[input].stride[free_axis] = stride;
    rest.in[input].offset += whole_blocks * stride;
  }
  if (rest.k == 0) return {whole, join};
  return {whole, rest, join};
}

}  // namespace nnrun::cpu
