#include "cpu/unit_lanes.hpp"

#include <algorithm>

#include "cpu/rewriting.hpp"
#include "cpu/row_order.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;

bool has_ending_of(const Node& node, Ending ending) {
  return node.has(has_ending) && node.function == static_cast<uint32_t>(ending);
}

View with_adjacent_lanes(Writer& writer, const Tile& tile, const View& view) {
  if (tile.suits(view)) return view;
  const View copy = writer.allocate(view.type, tile);
  writer.copy(tile, copy, view);
  return copy;
}

}  // namespace

UnitLanes::UnitLanes(const std::vector<Node>& body, int row_axis, const Context& context,
                     Writer& start) {
  if (row_axis == slab_axis || std::ranges::none_of(body, is_across)) return;
  Storage& storage = context.storage;
  const int64_t patch = context.target.small_columns * context.target.lanes_of_32_bits;
  for (const Node& node : body) {
    if (is_across(node) || !storage.is_private(node.out)) continue;
    const int64_t count = context.strategy.plan.buffers[node.out.buffer].own_count;
    const bool is_whole = node.m == 1 && node.n == count && node.out.stride[NNRUN_AXIS_N] == 1;
    if (is_whole && count % patch == 0) buffers_.insert(node.out.buffer);
  }
  for (const Node& node : body) {
    const auto fits = [&](const sdk::Operand& it) {
      return holds(it.buffer) && it.stride[NNRUN_AXIS_N] == 1;
    };
    const auto& [numbers, weights, with] = node.in;
    const bool is_layer = node.opcode == NNRUN_MATMUL && (node.flags & ~has_ending) == 0 &&
                          node.m == 1 && node.n % patch == 0 && node.blocks() == 1 && node.k > 0 &&
                          !storage.is_private(weights) && weights.stride[row_axis] == 0;
    if (!is_layer || !fits(node.out)) continue;
    if (has_ending_of(node, Ending::bias) && with.stride[NNRUN_AXIS_N] != 1) continue;
    if (has_ending_of(node, Ending::tanh_slope) && !fits(with)) continue;

    View given = storage.view(weights);
    given.tile = {given.take(NNRUN_AXIS_K), given.take(NNRUN_AXIS_N)};
    weights_[node.index] = with_adjacent_lanes(start, {node.k, node.n, node.n}, given);
  }
}

bool UnitLanes::write(Writer& writer, const Node& node, int64_t rows, Views views) const {
  const bool is_product = weights_.contains(node.index);
  const bool is_elementwise = !node.is_sum() && node.m == 1 && holds(node.out.buffer);
  if (!is_product && !is_elementwise) return false;
  for (View* view : {&views.out, &views.in[0], &views.in[1], &views.in[2]}) {
    view->tile = {view->tile.lane, view->take(NNRUN_AXIS_N)};
    view->is_padded = false;
  }
  if (is_product) {
    write_product(writer, node, rows, views);
  } else {
    writer.elementwise(node, {rows, node.n, round_up(node.n, writer.target().lanes_of_32_bits)},
                       views);
    writer.release_temporaries();
  }
  return true;
}

void UnitLanes::write_product(Writer& writer, const Node& node, int64_t rows,
                              const Views& views) const {
  View numbers = views.in[0];
  const View& weights = weights_.at(node.index);
  const int64_t width = vector_lanes(writer.target(), node.out.type);
  SumShape shape = shape_of_sum(node);
  shape.rows = rows;
  shape.columns = node.n / width;
  shape.a_row = numbers.tile.row;
  shape.a_k = numbers.take(NNRUN_AXIS_K);
  shape.b_column = writer.target().panel_vectors * width;
  shape.b_k = weights.tile.row;
  shape.out_row = views.out.tile.row;
  shape.out_column = width;
  if (has_ending_of(node, Ending::bias)) shape.ending = Ending::lane_bias;
  if (has_ending_of(node, Ending::tanh_slope)) shape.ending = Ending::tanh_slope;
  const View with = node.has(has_ending) ? views.in[2] : View();
  shape.with = with.tile;
  writer.add(sum_at_once(writer.target().sum(SumKind::product, node.out.type), shape, node.k,
                         views.out, numbers, weights, with));
}

}  // namespace nnrun::cpu
