// Rewrites the nodes of one row as those of a tile of rows, with their values in shared memory.
#include <algorithm>
#include <map>

#include "gpu/flags.hpp"
#include "gpu/layout.hpp"
#include "gpu/passes/plan_edits.hpp"
#include "gpu/passes/split_k.hpp"
#include "gpu/schedule/row_tiling.hpp"

namespace nnrun::gpu {
namespace {

class TileRewriter {
 public:
  TileRewriter(std::span<const Node> nodes, const std::vector<sdk::Buffer>& buffers, int rows)
      : tree_{buffers}, depth_(nodes.front().depth), rows_(rows) {}

  Operand add_shared(uint32_t type, int64_t count) {
    return add_local(tree_.buffers, type, count, depth_, sdk::unit_extents);
  }

  /// `until` is the last node that should find the operand in shared memory.
  void add(const Node& given, const std::vector<bool>& outlives, const std::map<int, int>& until) {
    Node node = given;
    node.m = rows_;
    for_each_operand(node, [&](Operand& it) { it.stride[NNRUN_AXIS_M] = it.stride[row_axis()]; });
    if (is_streamed_gemm(given)) node.flags |= is_streamed;
    for (int input = 0; input < 3; ++input) {
      Operand& operand = node.in[input];
      if (operand.buffer < 0 || (input == 1 && node.has(is_streamed))) continue;
      if (!is_of_row(operand)) {
        // A sum of no terms may point anywhere.
        const bool is_read = !node.is_term(input) || node.k > 0;
        if (node.opcode != NNRUN_GATHER && is_read) operand = preloaded(node, input);
      } else if (!until.contains(operand.buffer) || node.index <= until.at(operand.buffer)) {
        operand = in_shared(operand);
      }
    }
    const Operand out = node.out;
    if (is_of_row(out)) node.out = in_shared(out);
    tree_.nodes.push_back(node);
    if (is_of_row(out) && outlives[out.buffer]) {
      tree_.nodes.push_back(copy_node(node, node.m, node.n, out, node.out));
    }
  }

  sdk::Tree finish() {
    tree_.nodes.insert(tree_.nodes.begin(), preloads_.begin(), preloads_.end());
    return std::move(tree_);
  }

 private:
  int row_axis() const { return NNRUN_AXIS_LOOP + depth_ - 1; }
  bool is_of_row(const Operand& it) const { return tree_.buffers[it.buffer].depth >= depth_; }

  Operand in_shared(const Operand& operand) {
    const sdk::Buffer buffer = tree_.buffers[operand.buffer];
    const int64_t line = padded_line(buffer.own_count);
    if (!twins_.contains(operand.buffer)) {
      twins_[operand.buffer] = add_shared(buffer.type, rows_ * line).buffer;
    }
    Operand shared = buffer.within_copy(operand);
    shared.buffer = twins_[operand.buffer];
    shared.stride[NNRUN_AXIS_M] = line;
    return shared;
  }

  /// What no node writes is copied to shared memory at the start, so that all of it takes one trip
  /// to memory. A copy has two axes, `down` and `across`.
  Operand preloaded(const Node& node, int input) {
    const Operand& operand = node.in[input];
    const auto extent = [&](int axis) {
      if (operand.stride[axis] == 0) return int64_t{1};
      return axis == NNRUN_AXIS_M ? node.m : axis == NNRUN_AXIS_N ? node.n : node.k;
    };
    const bool is_by_row = operand.stride[NNRUN_AXIS_M] != 0;
    const bool has_n = extent(NNRUN_AXIS_N) > 1, has_k = extent(NNRUN_AXIS_K) > 1;
    const int across = has_n ? NNRUN_AXIS_N : NNRUN_AXIS_K;
    const int down = has_n && has_k ? NNRUN_AXIS_K : NNRUN_AXIS_M;
    const bool must = node.has(is_streamed);
    if (!must && ((is_by_row && (has_n || has_k)) ||
                  !cost::suits_preloading(extent(down) * extent(across)))) {
      return operand;
    }
    const int64_t line = padded_line(extent(across));
    Operand copy = add_shared(operand.type, extent(down) * line);
    Operand source = operand, place = copy;
    source.stride[NNRUN_AXIS_M] = operand.stride[down];
    source.stride[NNRUN_AXIS_N] = operand.stride[across];
    source.stride[NNRUN_AXIS_K] = 0;
    copy.stride[down] = place.stride[NNRUN_AXIS_M] = extent(down) > 1 ? line : 0;
    copy.stride[across] = place.stride[NNRUN_AXIS_N] = extent(across) > 1 ? 1 : 0;
    Node& preload =
        preloads_.emplace_back(copy_node(node, extent(down), extent(across), place, source));
    if (!is_by_row) preload.flags |= is_for_all_rows;
    return copy;
  }

  sdk::Tree tree_;
  int depth_, rows_;
  std::map<int, int> twins_;  ///< Of a row's buffer, the one in shared memory
  std::vector<Node> preloads_;
};

}  // namespace

bool is_streamed_gemm(const Node& node) {
  const int row_axis = node.axis() - 1;
  return node.opcode == NNRUN_MATMUL && !node.has(NNRUN_CONTINUE) &&
         node.in[1].stride[row_axis] == 0 && node.in[0].stride[row_axis] != 0 &&
         node.in[0].stride[NNRUN_AXIS_K] == 1 && node.in[0].offset % 4 == 0 &&
         (node.blocks() == 1 || node.block % 4 == 0) && cost::suits_streaming(node);
}

RowTilePlan plan_row_tile(std::span<const Node> nodes, const std::vector<sdk::Buffer>& buffers,
                          const std::vector<bool>& outlives, int rows, bool is_frugal) {
  std::map<int, int> until;
  for (const Node& node : nodes) {
    for (int input = 0; is_frugal && input < 3; ++input) {
      const int buffer = node.in[input].buffer;
      if (buffer >= 0 && node.is_term(input) && outlives[buffer]) until[buffer] = node.index;
    }
  }
  TileRewriter rewriter(nodes, buffers, rows);
  for (const Node& node : nodes) rewriter.add(node, outlives, until);
  RowTilePlan tile{sdk::make_plan(rewriter.finish(), {}), static_cast<int>(buffers.size())};
  std::fill_n(tile.plan.is_private.begin(), tile.first_shared, false);
  edit_groups(tile.plan, [&](sdk::Group& group, std::vector<sdk::Group>& front) {
    Node gemm = group.nodes.front();
    if (!gemm.has(is_streamed)) return;
    const int64_t line = padded_line(gemm.n);
    Operand blocks = add_local(tile.plan.buffers, gemm.out.type, gemm.blocks() * rows * line,
                               gemm.depth, sdk::unit_extents);
    blocks.stride[NNRUN_AXIS_M] = line;
    blocks.stride[NNRUN_AXIS_N] = 1;
    blocks.stride[NNRUN_AXIS_K] = gemm.blocks() > 1 ? rows * line : 0;
    group.nodes.front() = gemm.blocks() > 1 ? join_blocks(gemm, blocks)
                                            : copy_node(gemm, gemm.m, gemm.n, gemm.out, blocks);
    gemm.out = blocks;
    front.push_back({group.kind, group.extents, {gemm}});
  });
  return tile;
}

}  // namespace nnrun::gpu
