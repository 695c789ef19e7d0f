#include "gpu/passes/passes.hpp"
#include "gpu/passes/plan_edits.hpp"
#include "gpu/schedule/scan_tiling.hpp"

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

/// For a team of several work-groups: three mailboxes, which start out empty.
void add_scan_scratch(sdk::Group& group, std::vector<sdk::Group>& front,
                      std::vector<sdk::Buffer>& buffers, const Target& target) {
  const sdk::Node& loop = group.nodes.front();
  const ScanTiling scan = *choose_scan_tiling(loop, group.extents, target);
  if (scan.parts == 1) return;
  const auto words = static_cast<int64_t>(nnrun_type_size(scan.products.front().out.type)) / 4;
  sdk::Node clear = copy_node(loop, 1, scan.teams * 3 * scan.exchanged() * words, {},
                              {NNRUN_CONSTANT, NNRUN_I32, -1});
  clear.out = add_local(buffers, NNRUN_I32, clear.n, loop.depth, sdk::unit_extents);
  clear.out.stride[NNRUN_AXIS_N] = 1;
  front.push_back({.nodes = {clear}});
  front.back().extents[NNRUN_AXIS_N] = clear.n;
  group.scratch = {clear.out};
}

}  // namespace

void add_scratch(Lowering& lowering) {
  sdk::Plan& plan = *lowering.plan;
  edit_groups(plan, [&](sdk::Group& group, std::vector<sdk::Group>& front) {
    if (group.kind == sdk::Group::Kind::matrix) {
      add_matrix_scratch(group, plan.buffers, lowering.target);
    } else if (group.nodes.front().has(is_scan)) {
      add_scan_scratch(group, front, plan.buffers, lowering.target);
    }
  });
}

}  // namespace nnrun::gpu
