// Pads the lines of a product's factors, so that a layer of any width is read in aligned vectors.
#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "gpu/layout.hpp"
#include "gpu/passes/passes.hpp"
#include "gpu/passes/plan_edits.hpp"
#include "sdk/access.hpp"

namespace nnrun::gpu {
namespace {

int64_t in_whole_quads(int64_t count) { return sdk::divide_up(count, 4) * 4; }

/// A row's own values lie one row after another, so rows are their lines.
void pad_rows(Node& rows, std::vector<sdk::Buffer>& buffers) {
  std::map<int, int64_t> old_counts;
  for (const Node& node : rows.children) {
    if (node.opcode != NNRUN_MATMUL) continue;
    for (const int factor : {node.in[0].buffer, node.in[1].buffer}) {
      sdk::Buffer& buffer = buffers[factor];
      if (buffer.depth != node.depth || buffer.own_count < 8 || buffer.own_count % 4 == 0) continue;
      old_counts[factor] = buffer.own_count;
      buffer.total_count = buffer.total_count / buffer.own_count * in_whole_quads(buffer.own_count);
      buffer.own_count = in_whole_quads(buffer.own_count);
    }
  }
  for_each_operand_within(rows, [&](Operand& it) {
    if (!old_counts.contains(it.buffer)) return;
    for (int axis = NNRUN_AXIS_LOOP; axis <= rows.axis(); ++axis)
      it.stride[axis] = it.stride[axis] / old_counts[it.buffer] * buffers[it.buffer].own_count;
  });
}

/// Gives the products in a sequential loop padded copies of their weights. A copy is made in front
/// of the loop, and again after each write, where it joins the update's epilogue.
class WeightPadder {
 public:
  WeightPadder(Node& steps, const sdk::Scope& scope, const sdk::Extents& lockstep,
               Lowering& lowering)
      : steps_(steps), scope_(scope.inside(steps)), lockstep_(lockstep), lowering_(lowering) {
    for (size_t child = 0; child < steps.children.size(); ++child) {
      std::vector<sdk::Access> accesses;
      sdk::collect_accesses(steps.children[child], scope_, accesses);
      for (const sdk::Access& it : accesses) {
        if (it.writes) writes_[it.operand.buffer].emplace_back(child, it);
      }
    }
  }

  /// Returns the copies that go in front of the loop.
  std::vector<Node> pad() {
    for (Node& rows : steps_.children) {
      if (!rows.has(NNRUN_INDEPENDENT) || !rows.is_loop()) continue;
      const bool may_tile = suits_row_tile(rows, lowering_.tree.buffers);
      const int64_t all_rows = sdk::volume(lockstep_) * rows.count;
      for (Node& node : rows.children) {
        if (can_copy_weights(node, rows) && gains_by_padding(node, all_rows, may_tile))
          pad_weights(node);
      }
    }
    for (const auto& [writer, copy] : std::views::reverse(refreshes_))
      steps_.children.insert(steps_.children.begin() + static_cast<int64_t>(writer) + 1, copy);
    for (Node& copy : copies_) --copy.depth;
    return std::move(copies_);
  }

 private:
  static int axis_along_lines(const Operand& weights) {
    return weights.stride[NNRUN_AXIS_N] == 1 ? NNRUN_AXIS_N : NNRUN_AXIS_K;
  }

  bool can_copy_weights(const Node& node, const Node& rows) const {
    if (node.opcode != NNRUN_MATMUL || node.m != 1 || std::min(node.n, node.k) < 4 ||
        node.has(NNRUN_ACROSS | NNRUN_CONTINUE)) {
      return false;
    }
    const Operand& weights = node.in[1];
    const int along = axis_along_lines(weights);
    for (int axis = NNRUN_AXIS_LOOP; axis < steps_.axis(); ++axis) {
      if (lockstep_[axis] > 1 && weights.stride[axis] == 0) return false;
    }
    return weights.stride[along] == 1 &&
           lowering_.tree.buffers[weights.buffer].depth <= steps_.depth &&
           weights.stride[steps_.axis()] == 0 && weights.stride[rows.axis()] == 0;
  }

  bool gains_by_padding(const Node& product, int64_t rows, bool may_tile) const {
    // A row kernel's threads read a line each, and aligned lines would all lie in one bank.
    if (!may_tile && cost::suits_row_kernel(product, rows, false, lowering_.target)) return false;
    const Operand& weights = product.in[1];
    const int along = axis_along_lines(weights);
    const auto is_aligned = [](int64_t count) { return count % cost::warp == 0; };
    return !loads_in_quads(weights, along) ||
           (may_tile && cost::suits_cache_lines(product) &&
            !(is_aligned(weights.offset) &&
              is_aligned(weights.stride[NNRUN_AXIS_N + NNRUN_AXIS_K - along])));
  }

  void pad_weights(Node& product) {
    Operand& weights = product.in[1];
    const int along = axis_along_lines(weights), across = NNRUN_AXIS_N + NNRUN_AXIS_K - along;
    Operand source = weights;
    source.stride[NNRUN_AXIS_M] = weights.stride[across];
    source.stride[NNRUN_AXIS_N] = 1;
    source.stride[NNRUN_AXIS_K] = 0;
    Node wanted = along == NNRUN_AXIS_N ? copy_node(product, product.k, product.n, source, source)
                                        : copy_node(product, product.n, product.k, source, source);
    --wanted.depth;
    auto copy = std::ranges::find_if(copies_, [&](const Node& it) {
      return it.m == wanted.m && it.n == wanted.n && sdk::same_view(it.in[0], source);
    });
    if (copy == copies_.end()) {
      if (!add_copy(std::move(wanted))) return;
      copy = copies_.end() - 1;
    }
    weights = copy->out;
    weights.stride[across] = std::exchange(weights.stride[NNRUN_AXIS_M], 0);
    weights.stride[along] = 1;
  }

  /// Unless it would cost more than it saves.
  bool add_copy(Node copy) {
    std::vector<sdk::Access> accesses;
    sdk::collect_accesses(copy, scope_, accesses);
    std::set<size_t> writers;
    int64_t launches = 1;
    for (const auto& [child, write] : writes_[copy.in[0].buffer]) {
      if (!sdk::may_overlap(write, accesses.front(), steps_.axis())) continue;
      const Node& writer = steps_.children[child];
      if (writer.is_loop()) return false;
      writers.insert(child);
      if (writer.m != copy.m || writer.n != copy.n || !sdk::same_view(writer.out, copy.in[0]))
        launches += steps_.count;
    }
    const int64_t line = cost::aligned_line(copy.n);
    const int64_t bytes = copy.m * line * static_cast<int64_t>(nnrun_type_size(copy.out.type));
    const bool in_quads = loads_in_quads(copy.in[0], NNRUN_AXIS_N);
    if (static_cast<double>(steps_.count) * cost::misalignment_time(bytes, in_quads) <
            static_cast<double>(launches) * cost::launch ||
        bytes * sdk::volume(lockstep_) > lowering_.target.spare_bytes) {
      return false;
    }
    copy.out =
        add_local(lowering_.tree.buffers, copy.out.type, copy.m * line, steps_.depth, lockstep_);
    copy.out.stride[NNRUN_AXIS_M] = line;
    copy.out.stride[NNRUN_AXIS_N] = 1;
    for (const size_t writer : writers) refreshes_.emplace(writer, copy);
    copies_.push_back(std::move(copy));
    return true;
  }

  Node& steps_;
  sdk::Scope scope_;
  sdk::Extents lockstep_;
  Lowering& lowering_;
  /// To each buffer, with the child of the loop that makes them.
  std::map<int, std::vector<std::pair<size_t, sdk::Access>>> writes_;
  std::vector<Node> copies_;
  std::multimap<size_t, Node> refreshes_;  ///< After these children
};

void pad_within(std::vector<Node>& nodes, const sdk::Scope& scope, const sdk::Extents& lockstep,
                Lowering& lowering) {
  for (Node& node : std::exchange(nodes, {})) {
    if (node.is_loop()) {
      const bool is_independent = node.has(NNRUN_INDEPENDENT);
      sdk::Extents inner = lockstep;
      if (is_independent) inner[node.axis()] = node.count;
      pad_within(node.children, scope.inside(node), inner, lowering);
      if (is_independent) {
        pad_rows(node, lowering.tree.buffers);
      } else {
        std::ranges::move(WeightPadder(node, scope, lockstep, lowering).pad(),
                          std::back_inserter(nodes));
      }
    }
    nodes.push_back(std::move(node));
  }
}

}  // namespace

void pad_lines(Lowering& lowering) {
  pad_within(lowering.tree.nodes, {}, sdk::unit_extents, lowering);
}

}  // namespace nnrun::gpu
