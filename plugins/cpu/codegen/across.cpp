#include "cpu/codegen/across.hpp"

#include <algorithm>

#include "cpu/passes/split_k.hpp"

namespace nnrun::cpu {
namespace {

bool is_sum_of_numbers(const sdk::Node& node) {
  return node.opcode == NNRUN_REDUCE && node.function == NNRUN_ADD && node.m * node.n == 1 &&
         node.out.type != NNRUN_I32;
}

}  // namespace

AcrossSum::AcrossSum(const sdk::Node& node, const Context& context, Scratch& scratch)
    : node_(node) {
  const int64_t width = vector_lanes(context.target, node.out.type);
  int64_t rows = node.m;
  int64_t lanes = node.n;
  if (4 * lanes * round_up(rows, width) < 3 * rows * round_up(lanes, width)) {
    std::swap(rows, lanes);
    std::swap(row_axis_, lane_axis_);
  }
  tile_ = {rows, lanes, round_up(lanes, width)};
  const int64_t blocks = context.lowering.rows_in_share.at(node.index) / node.block;
  sums_ = scratch.allocate(node.out.type, stack_levels(blocks) * rows * tile_.padded_lanes);
  sums_.tile = {tile_.padded_lanes, 1};
}

void AcrossSum::write_tile(Writer& writer, int64_t rows, Views views,
                           std::vector<std::pair<View, View>>& transposed) const {
  // A product by ones has the same bits, and reads its numbers where they lie.
  const bool takes_ones = is_sum_of_numbers(node_);
  if (takes_ones) views.in[1] = ones(node_.out.type);
  const SumKind kind = takes_ones ? SumKind::product : kind_of_sum(node_, false);
  const bool is_product = kind == SumKind::product;
  const int vectors = is_product && lane_axis_ == NNRUN_AXIS_N ? 1 : 0;
  View a = is_product ? views.in[1 - vectors] : View();
  View b = views.in[vectors];
  b.tile = {b.tile.lane, b.take(lane_axis_)};
  b.is_padded = false;
  const Tile terms = tile_.with_rows(rows);
  const auto transpose = [&] {
    if (takes_ones || terms.suits(b)) return b;
    const View copy = writer.temporary(writer.allocate(b.type, terms));
    writer.copy(terms, copy, b);
    return copy;
  };

  const int64_t width = vector_lanes(writer.target(), b.type);
  SumShape shape = shape_of_sum(node_);
  shape.columns = tile_.padded_lanes / width;
  shape.b_column = is_product ? writer.target().panel_vectors * width : width;
  shape.out_row = tile_.padded_lanes;
  shape.out_column = width;
  shape.out_level = tile_.rows * tile_.padded_lanes;
  shape.rows = is_product ? tile_.rows : 1;
  shape.a_row = a.take(row_axis_);
  shape.a_k = a.tile.lane;
  const auto call = [&](const View& out, const View& lying) {
    shape.b_k = lying.tile.row;
    writer.add([kernel = writer.target().sum(kind, b.type), shape, to = Address(out),
                first = Address(a), second = Address(lying)](Frame& frame) {
      kernel(shape, frame.rows, to(frame), first(frame), second(frame));
    });
  };
  if (shape.rows < tile_.rows) {
    View out = sums_;
    out.stride[row_axis_] = shape.out_row;
    return writer.loop(row_axis_, 0, tile_.rows, 1, [&] { call(out, transpose()); });
  }
  View key = b;
  key.stride[lane_axis_] = tile_.lanes;
  auto known = std::ranges::find(transposed, key, &std::pair<View, View>::first);
  if (known == transposed.end()) known = transposed.emplace(known, key, transpose());
  call(sums_, known->second);
}

void AcrossSum::write_result(Writer& writer, Storage& storage, Prefetch& fetch) const {
  View out = storage.view(node_.out);
  out.tile = {out.take(row_axis_), out.take(lane_axis_)};
  out.stride[strip_axis] = share_stride(node_);
  writer.copy(tile_, out, sums_);
  fetch.add(out, node_.m * node_.n, true);
}

}  // namespace nnrun::cpu
