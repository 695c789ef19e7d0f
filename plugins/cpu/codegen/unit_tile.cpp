#include "cpu/codegen/unit_tile.hpp"

#include <algorithm>

namespace nnrun::cpu {
namespace {

std::array<View*, 4> all_of(Views& views) {
  return {&views.out, &views.in[0], &views.in[1], &views.in[2]};
}

/// An odd one keeps the vectors from competing for one place in the cache.
int64_t packed_terms(const jit::Access& factor) { return factor.terms | 1; }

}  // namespace

View room_to_pack(Writer& writer, const jit::Access& factor, int64_t lanes) {
  const int64_t width = vector_lanes(writer.target(), factor.view.type);
  return writer.scratch().allocate(factor.view.type, packed_terms(factor) * round_up(lanes, width));
}

jit::Access pack(Writer& writer, const jit::Access& factor, int64_t lanes, View room) {
  const int64_t width = vector_lanes(writer.target(), room.type);
  View from = factor.view, to = room;
  from.tile.row = factor.k_stride;
  from.stride[lane_step_axis] = from.tile.lane;
  to.tile = {width, 1};
  to.stride[lane_step_axis] = packed_terms(factor);
  const auto copy = [&](int64_t first, int64_t end, int64_t count) {
    if (first == end) return;
    writer.loop(lane_step_axis, first, end, width,
                [&] { writer.copy({factor.terms, count, width}, to, from); });
  };
  copy(0, lanes / width * width, width);
  copy(lanes / width * width, lanes, lanes % width);
  room.tile = {0, packed_terms(factor)};
  return {room, factor.terms, width, true};
}

View UnitTile::Axes::orient(View view) const {
  const int64_t between_rows = view.tile.lane;
  view.tile = {row_axis ? view.take(*row_axis) : between_rows, view.take(lane_axis)};
  if (row_axis) view.stride[tile_row_axis] += between_rows;
  view.is_padded = view.is_padded && lane_axis == NNRUN_AXIS_N && !(row_axis && rows > 1);
  return view;
}

bool UnitTile::write(const sdk::Node& node, Views views) {
  const bool is_written = node.is_sum() ? product(node, views) : elementwise(node, views);
  writer_.release_temporaries();
  return is_written;
}

Tile UnitTile::tile_of(const Axes& axes) const {
  return {axes.rows, axes.lanes, round_up(axes.lanes, writer_.target().lanes_of_32_bits)};
}

void UnitTile::for_each_row(const Axes& axes, const std::function<void()>& body) {
  axes.row_axis&& rows_ > 1 ? writer_.loop(tile_row_axis, 0, rows_, 1, body) : body();
}

bool UnitTile::elementwise(const sdk::Node& node, Views views) {
  int64_t m = node.m, n = node.n;
  const auto goes_on = [&](const View* it) {
    return uint64_t(it->stride[NNRUN_AXIS_M]) == uint64_t(it->stride[NNRUN_AXIS_N]) * node.n;
  };
  if (n == 1) {
    for (View* it : all_of(views)) it->stride[NNRUN_AXIS_N] = it->take(NNRUN_AXIS_M);
    std::swap(m, n);
  } else if (m == 1 || std::ranges::all_of(all_of(views), goes_on)) {
    // It is one run of elements, which takes the shape of the kernel that it could join.
    const Tile open = writer_.open_tile();
    n = rows_ == 1 && open.rows * open.lanes == m * n ? open.lanes : m * n;
    m = node.m * node.n / n;
    for (View* it : all_of(views))
      it->stride[NNRUN_AXIS_M] = m > 1 ? it->stride[NNRUN_AXIS_N] * n : 0;
  }
  if (n > 1 && views.out.stride[NNRUN_AXIS_N] != 1 && rows_ > 1) return false;
  const Axes axes =
      m > 1 ? Axes{NNRUN_AXIS_N, n, NNRUN_AXIS_M, m} : Axes{NNRUN_AXIS_N, n, {}, rows_};
  for (View* it : all_of(views)) *it = axes.orient(*it);
  for_each_row(axes, [&] { writer_.elementwise(node, tile_of(axes), views); });
  return true;
}

bool UnitTile::product(const sdk::Node& node, Views views) {
  auto& [numbers, vectors, start] = views.in;
  const int64_t width = vector_lanes(writer_.target(), node.out.type);
  const bool is_single = node.m * node.n == 1;
  if (node.k == 0 || node.out.type == NNRUN_I32 || (is_single && rows_ % width == 0)) return false;
  if (node.opcode == NNRUN_REDUCE) {
    if (node.function != NNRUN_ADD || std::min(node.m, node.n) > 1) return false;
    vectors = std::exchange(numbers, ones(node.out.type));
    if (node.m > 1) std::swap(numbers, vectors);
  }
  const bool is_column = node.n == 1 && numbers.stride[NNRUN_AXIS_M] == 1;
  if (is_column || (is_single && numbers.tile.lane == 0)) std::swap(numbers, vectors);
  Axes axes = is_column ? Axes{NNRUN_AXIS_M, node.m, NNRUN_AXIS_N, 1}
                        : Axes{NNRUN_AXIS_N, node.n, NNRUN_AXIS_M, node.m};
  if (axes.rows == 1 && vectors.tile.lane == 0) axes = {axes.lane_axis, axes.lanes, {}, rows_};

  const auto factor = [&](View view) {
    const int64_t k_stride = view.take(NNRUN_AXIS_K);
    return jit::Access{axes.orient(view), node.k, k_stride};
  };
  Product it{factor(numbers), factor(vectors), node.block, axes.orient(start)};
  if (const auto packed = weights_.find(node.index); packed != weights_.end())
    it.vectors = packed->second;
  // Terms that lie far apart compete for a few places in the cache.
  const bool is_scattered =
      axes.rows >= 48 && std::abs(it.vectors.k_stride) * vectors.element_bytes >= 1024;
  const bool packs =
      !it.vectors.is_packed && axes.lanes > 1 && (it.vectors.view.tile.lane != 1 || is_scattered);
  const jit::Access given = it.vectors;
  if (packs)
    it.vectors = {
        .view = {.element_bytes = vectors.element_bytes, .tile = {0, packed_terms(given)}},
        .is_packed = true};
  const View out = axes.orient(views.out);
  if (!writer_.can_multiply(tile_of(axes), out, it)) return false;
  for_each_row(axes, [&] {
    if (packs)
      it.vectors = pack(writer_, given, axes.lanes,
                        writer_.temporary(room_to_pack(writer_, given, axes.lanes)));
    writer_.multiply(tile_of(axes), out, it);
  });
  return true;
}

}  // namespace nnrun::cpu
