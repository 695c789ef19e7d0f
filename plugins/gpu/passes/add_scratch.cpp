#include "gpu/passes/passes.hpp"
#include "gpu/passes/plan_edits.hpp"

namespace nnrun::gpu {
namespace {

/// For what is left of the diagonal tiles, or of the rows that a solve hasn't reached.
void add_matrix_scratch(sdk::Group& group, std::vector<sdk::Buffer>& buffers,
                        const Target& target) {
  const sdk::Node& node = group.nodes.front();
  const int64_t width = node.opcode == NNRUN_SOLVE ? node.n : pivots_in_pass(node, target);
  sdk::Operand& scratch = group.scratch.emplace_back(
      add_local(buffers, node.out.type, node.m * width, node.depth, group.extents));
  scratch.stride[NNRUN_AXIS_N] = 1;
  scratch.stride[NNRUN_AXIS_M] = width;
}

}  // namespace

void add_scratch(Lowering& lowering) {
  sdk::Plan& plan = *lowering.plan;
  edit_groups(plan, [&](sdk::Group& group, std::vector<sdk::Group>& /*front*/) {
    if (group.kind == sdk::Group::Kind::matrix) {
      add_matrix_scratch(group, plan.buffers, lowering.target);
    }
  });
}

}  // namespace nnrun::gpu
