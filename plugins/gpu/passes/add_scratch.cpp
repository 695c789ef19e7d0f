#include "gpu/passes/passes.hpp"
#include "gpu/passes/plan_edits.hpp"
#include "gpu/schedule/scan_tiling.hpp"

namespace nnrun::gpu {
namespace {

int64_t words_in(uint32_t type) { return static_cast<int64_t>(nnrun_type_size(type)) / 4; }

/// For work-groups to signal each other: words that start with all bits set.
void add_signals(sdk::Group& group, std::vector<sdk::Group>& front,
                 std::vector<sdk::Buffer>& buffers, int64_t words) {
  sdk::Node clear = copy_node(group.nodes.front(), 1, words, {}, {NNRUN_CONSTANT, NNRUN_I32, -1});
  clear.out = add_local(buffers, NNRUN_I32, words, clear.depth, sdk::unit_extents);
  clear.out.stride[NNRUN_AXIS_N] = 1;
  front.push_back({.nodes = {clear}});
  front.back().extents[NNRUN_AXIS_N] = words;
  group.scratch.push_back(clear.out);
}

/// For what is left of the diagonal tiles, or of the rows that a solve hasn't reached. A dataflow
/// also needs a ticket, and a line of flags for each row of tiles or a mailbox for a solve's
/// results.
void add_matrix_scratch(sdk::Group& group, std::vector<sdk::Group>& front,
                        std::vector<sdk::Buffer>& buffers, const Target& target) {
  const sdk::Node& node = group.nodes.front();
  const bool solves = node.opcode == NNRUN_SOLVE;
  const int64_t side = pivots_in_pass(node, target), tiles = sdk::divide_up(node.m, side);
  const int64_t width = solves ? node.n : side;
  sdk::Operand& scratch = group.scratch.emplace_back(
      add_local(buffers, node.out.type, tiles * side * width, node.depth, group.extents));
  scratch.stride[NNRUN_AXIS_N] = 1;
  scratch.stride[NNRUN_AXIS_M] = width;
  if (!runs_as_dataflow(node, target)) return;
  const int64_t of_tile = side * (solves ? words_in(node.out.type) : 1);
  add_signals(group, front, buffers, 2 + sdk::volume(group.extents) * tiles * of_tile);
}

/// For a team of several work-groups: three mailboxes, which start out empty.
void add_scan_scratch(sdk::Group& group, std::vector<sdk::Group>& front,
                      std::vector<sdk::Buffer>& buffers, const Target& target) {
  const sdk::Node& loop = group.nodes.front();
  const ScanTiling scan = *choose_scan_tiling(loop, group.extents, target);
  if (scan.parts == 1) return;
  add_signals(group, front, buffers,
              scan.teams * 3 * scan.exchanged() * words_in(scan.products.front().out.type));
}

}  // namespace

void add_scratch(Lowering& lowering) {
  sdk::Plan& plan = *lowering.plan;
  edit_groups(plan, [&](sdk::Group& group, std::vector<sdk::Group>& front) {
    if (group.kind == sdk::Group::Kind::matrix) {
      add_matrix_scratch(group, front, plan.buffers, lowering.target);
    } else if (group.nodes.front().has(is_scan)) {
      add_scan_scratch(group, front, plan.buffers, lowering.target);
    }
  });
}

}  // namespace nnrun::gpu
