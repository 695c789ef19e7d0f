#include <algorithm>
#include <set>

#include "gpu/passes/passes.hpp"
#include "gpu/passes/plan_edits.hpp"
#include "gpu/schedule/tiling.hpp"

namespace nnrun::gpu {
namespace {

using sdk::Node;

bool sums_across(const Node& node) { return node.has(NNRUN_ACROSS); }

/// The time of the nodes as `fuse` would take them: in row kernels, and heavy ones as launches.
double time_without_tiles(std::span<const Node> nodes, const sdk::Extents& lockstep,
                          const Target& target) {
  const int64_t rows = sdk::volume(lockstep);
  double time = 0;
  std::vector<Node> light;
  const auto end_row_kernel = [&] {
    if (!light.empty()) time += cost::launch + cost::row_kernel_time(light, rows, target);
    light.clear();
  };
  for (const Node& node : nodes) {
    if (cost::suits_row_kernel(node, rows, false, target)) {
      if (node.is_sum() || !light.empty() || time == 0) light.push_back(node);
    } else if (node.is_sum()) {
      end_row_kernel();
      sdk::Group group{.extents = lockstep, .nodes = {node}};
      group.extents[NNRUN_AXIS_N] = node.n;
      // With one term or one result, it only moves the rows through memory.
      const auto bytes = static_cast<double>(rows * (node.k + node.n)) *
                         static_cast<double>(nnrun_type_size(node.out.type));
      time += cost::launch + (std::min(node.k, node.n) == 1
                                  ? cost::traffic_time(bytes, target)
                                  : choose_tiling(group, target).time.of_kernel);
    }
  }
  end_row_kernel();
  return time;
}

void tile_loop(Node& loop, const sdk::Extents& lockstep, Lowering& lowering) {
  const std::vector<sdk::Buffer>& buffers = lowering.tree.buffers;
  const auto first_sum = std::ranges::find_if(loop.children, sums_across);
  const std::span<Node> nodes(loop.children.begin(), first_sum);
  if (!suits_row_tile(loop, buffers)) return;
  const auto suits_library = [&](const Node& it) {
    return it.is_sum() && cost::suits_library(static_cast<double>(sdk::volume(lockstep) * it.n) *
                                              static_cast<double>(it.k));
  };
  if (lowering.target.has_library && std::ranges::any_of(nodes, suits_library)) return;
  std::vector<bool> outlives(buffers.size());
  for (const Node& sum : std::span(first_sum, loop.children.end())) {
    for (const sdk::Operand& input : sum.in) {
      if (input.buffer >= 0) outlives[input.buffer] = true;
    }
  }
  std::optional<RowTiling> tiling =
      choose_row_tiling(nodes, buffers, outlives, lockstep, lowering.target);
  if (!tiling ||
      cost::launch + tiling->time >= time_without_tiles(nodes, lockstep, lowering.target))
    return;
  for (Node& node : nodes) node.flags |= is_in_row_tile;
  lowering.row_tilings.emplace(nodes.front().index, std::move(*tiling));
}

}  // namespace

// What the nodes write beyond a row's own buffers, and the weights that stream, must be of no
// concern to another.
bool suits_row_tile(const Node& loop, const std::vector<sdk::Buffer>& buffers) {
  const std::span nodes(loop.children.begin(), std::ranges::find_if(loop.children, sums_across));
  std::set<int> outputs, inputs;
  for (const Node& node : nodes) {
    if (node.is_loop() || node.is_matrix() || node.m != 1 || node.has(NNRUN_LOWER)) return false;
    if (buffers[node.out.buffer].depth < node.depth && !outputs.insert(node.out.buffer).second)
      return false;
    if (is_streamed_gemm(node) && buffers[node.in[1].buffer].depth >= node.depth) return false;
    for (const sdk::Operand& input : node.in) inputs.insert(input.buffer);
  }
  return std::ranges::any_of(nodes, is_streamed_gemm) &&
         std::ranges::none_of(outputs, [&](int buffer) { return inputs.contains(buffer); });
}

void tile_rows(Lowering& lowering) {
  for_each_independent_loop(lowering.tree.nodes, [&](Node& loop, const sdk::Extents& lockstep) {
    tile_loop(loop, lockstep, lowering);
  });
}

}  // namespace nnrun::gpu
