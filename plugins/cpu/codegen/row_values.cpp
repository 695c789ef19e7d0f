#include "cpu/codegen/row_values.hpp"

#include <algorithm>

#include "cpu/passes/rewriting.hpp"

namespace nnrun::cpu {

using sdk::Node;

RowValues::RowValues(const sdk::Group& group, int row_axis, const Context& context, Writer& start)
    : context_(context), is_all_row_major_(context.lowering.is_row_major(group)) {
  if (is_all_row_major_) {
    sdk::for_each_leaf(group.nodes, [&](const Node& node) {
      const int32_t out = node.out.buffer;
      if (context.storage.is_private(node.out) && context.lowering.plan.buffers[out].own_count > 1)
        row_major_.insert(out);
    });
  } else if (context.compiler != nullptr && std::ranges::any_of(group.nodes, is_across)) {
    choose_for_plain_layers(group);
  }
  pack_weights(group, row_axis, start);
}

/// Sums across the rows want their terms row-major, so layers that fill their vectors well enough
/// are never transposed.
void RowValues::choose_for_plain_layers(const sdk::Group& group) {
  const auto add = [&](const auto& suits) {
    for (const Node& node : group.nodes) {
      if (node.is_loop() || is_across(node) || !context_.storage.is_private(node.out)) continue;
      const int64_t count = context_.lowering.plan.buffers[node.out.buffer].own_count;
      const bool is_whole = node.m == 1 && node.n == count && node.out.stride[NNRUN_AXIS_N] == 1;
      if (is_whole && suits(node)) row_major_.insert(node.out.buffer);
    }
  };
  add([&](const Node& it) {
    const int64_t width = context_.target.lanes_of_32_bits;
    return it.n > width && 4 * it.n >= 3 * round_up(it.n, width);
  });
  if (!row_major_.empty())
    add([](const Node& it) { return it.opcode == NNRUN_GATHER && it.n > 4; });
}

bool RowValues::has_units_in_lanes(const Node& node) const {
  if (is_across(node)) return false;
  return context_.storage.is_private(node.out) ? is_row_major(node.out.buffer) : is_all_row_major_;
}

int64_t RowValues::pitch(int32_t buffer) const {
  constexpr int64_t line = 16;
  const int64_t lines = sdk::divide_up(context_.lowering.plan.buffers[buffer].own_count, line);
  // An odd number keeps long rows from competing for one place in the cache.
  return (lines >= 8 ? lines | 1 : lines) * line;
}

void RowValues::pack_weights(const sdk::Group& group, int row_axis, Writer& start) {
  constexpr int64_t bytes_in_l1 = 16 << 10;
  std::set<int32_t> written;
  sdk::for_each_leaf(group.nodes, [&](const Node& node) { written.insert(node.out.buffer); });
  sdk::for_each_leaf(group.nodes, [&](const Node& node) {
    const sdk::Operand& weights = node.in[1];
    if (node.opcode != NNRUN_MATMUL || node.n == 1 || node.k == 0 || !has_units_in_lanes(node) ||
        written.contains(weights.buffer) || weights_.contains(node.index)) {
      return;
    }
    View view = context_.storage.view(weights);
    const auto inner = std::span(view.stride).subspan(NNRUN_AXIS_LOOP + group.nodes[0].depth);
    if (view.stride[row_axis] != 0 || std::ranges::count(inner, 0) < std::ssize(inner)) return;
    view.tile.lane = view.take(NNRUN_AXIS_N);
    if (view.tile.lane == 1 && node.k * node.n * view.element_bytes <= bytes_in_l1) return;
    const int64_t k_stride = view.take(NNRUN_AXIS_K);
    const jit::Access given{view, node.k, k_stride};
    weights_[node.index] = pack(start, given, node.n, room_to_pack(start, given, node.n));
  });
}

}  // namespace nnrun::cpu
