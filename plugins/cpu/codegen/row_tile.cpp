#include "cpu/codegen/row_tile.hpp"

#include <algorithm>

namespace nnrun::cpu {
namespace {

constexpr int m_axis = NNRUN_AXIS_M;
constexpr int n_axis = NNRUN_AXIS_N;
constexpr int k_axis = NNRUN_AXIS_K;
/// The terms of a long lanewise sum that are in cache at once.
constexpr int64_t chunk = 8;

bool same_place(const View& a, const View& b) {
  return a.origin == b.origin && a.in_arena == b.in_arena && a.stride == b.stride &&
         a.tile.lane == b.tile.lane;
}

/// Whether successive terms compete for a few places in the L1 cache.
bool terms_collide(const View& view) {
  return view.stride[k_axis] * view.element_bytes % 1024 == 0;
}

int longest_axis(const Box& box) {
  return static_cast<int>(std::ranges::max_element(box) - box.begin());
}

/// A view that has each lane's elements side by side is transposed in registers along that axis,
/// but moved one element at a time along any other.
int axis_to_transpose(const Box& box, const View& view) {
  const bool has_runs = view.tile.lane > 1 && view.stride[n_axis] == 1 && box[n_axis] >= 4;
  return has_runs ? n_axis : longest_axis(box);
}

/// Folds m into n if every operand goes on from one m to the next as it does along n.
Box merged(const sdk::Node& node, Views& views) {
  const std::array all{&views.out, &views.in[0], &views.in[1], &views.in[2]};
  const auto goes_on = [&](const View* view) {
    return uint64_t(view->stride[m_axis]) == uint64_t(view->stride[n_axis]) * node.n;
  };
  if (!std::ranges::all_of(all, goes_on)) return {node.m, node.n, 1};
  for (View* view : all) view->take(m_axis);
  return {1, node.m * node.n, 1};
}

/// The terms of a long lanewise sum were saved over many steps, far apart and long ago. They go a
/// few at a time, so that all microtiles find them in cache, while the next few are on their way.
Step sum_in_chunks(SumKernel kernel, const SumShape& shape, int64_t k, const Tile& tile,
                   const View& out, const View& a, const View& b) {
  const int64_t bytes = out.element_bytes;
  const int64_t a_run = shape.a_row == tile.padded_lanes ? shape.rows * shape.a_row : 0;
  const int64_t b_run = shape.b_column == tile.padded_lanes ? shape.columns * shape.b_column : 0;
  const int64_t microtiles = sdk::divide_up(shape.rows * shape.columns * shape.repeats, 16);
  return [=, to = Address(out), first = Address(a), second = Address(b)](Frame& frame) {
    for (int64_t term = 0; term < k; term += chunk) {
      const int64_t next = std::min(term + chunk, k);
      const int64_t ahead = std::min(chunk, k - next);
      Lookahead lookahead;
      lookahead.add(
          {second(frame) + next * shape.b_k * bytes, shape.b_k * bytes, ahead, b_run * bytes});
      lookahead.add(
          {first(frame) + next * shape.a_k * bytes, shape.a_k * bytes, ahead, a_run * bytes});
      lookahead.spread_over(microtiles);
      kernel(shape, {term, next - term, next == k, &lookahead}, to(frame),
             first(frame) + term * shape.a_k * bytes, second(frame) + term * shape.b_k * bytes);
    }
  };
}

}  // namespace

void RowTile::write(const sdk::Node& node, Views views) {
  node.is_sum() ? sum(node, views) : elementwise(node, views);
  writer_.release_temporaries();
}

void RowTile::over(const Box& box, int kept, const std::function<void(const Tile& tile)>& body) {
  for (int axis = 0; axis <= k_axis; ++axis) {
    if (axis == kept || box[axis] == 1) continue;
    Box rest = box;
    rest[axis] = 1;
    return writer_.loop(axis, 0, box[axis], 1, [&] { over(rest, kept, body); });
  }
  body(tile_.with_rows(box[kept]));
}

void RowTile::elementwise(const sdk::Node& node, Views views) {
  const Box box = merged(node, views);
  // Each lane then reads its run of the table in one go.
  const bool gathers_runs = node.opcode == NNRUN_GATHER && box[n_axis] >= 4 &&
                            views.in[0].stride[n_axis] == 1 && views.in[1].stride[n_axis] == 0;
  const int axis = gathers_runs ? n_axis : axis_to_transpose(box, views.out);
  over(box, axis, [&](const Tile& tile) {
    views.out = views.out.rows_along(axis);
    for (View& in : views.in) in = in.rows_along(axis);
    writer_.elementwise(node, tile, views);
  });
}

void RowTile::copy(const Box& box, const View& out, const View& in) {
  const int axis = longest_axis(box);
  over(box, axis,
       [&](const Tile& tile) { writer_.copy(tile, out.rows_along(axis), in.rows_along(axis)); });
}

View RowTile::temporary(uint32_t type, const Box& box, int64_t copies) {
  const int64_t count = copies * box[m_axis] * box[n_axis] * box[k_axis];
  View view = writer_.temporary(writer_.allocate(type, tile_.with_rows(count)));
  int64_t stride = tile_.padded_lanes;
  for (const int axis : {n_axis, m_axis, k_axis}) {
    if (box[axis] > 1) view.stride[axis] = std::exchange(stride, stride * box[axis]);
  }
  return view;
}

View RowTile::in_vectors(const sdk::Node& node, const View& term) {
  if (tile_.suits(term) || node.k == 0) return term;
  Box box{node.m, node.n, node.k};
  for (int axis = 0; axis <= k_axis; ++axis) box[axis] = term.stride[axis] == 0 ? 1 : box[axis];
  const View staged = temporary(term.type, box, 1);
  copy(box, staged, term);
  return staged;
}

bool RowTile::try_fused_product(const sdk::Node& node, Views views) {
  auto [a, b, start] = views.in;
  if (node.opcode != NNRUN_MATMUL || (a.tile.lane != 0 && b.tile.lane != 0)) return false;
  const bool swaps = b.tile.lane == 0;
  if (swaps) std::swap(a, b);
  const int axis = swaps ? n_axis : m_axis, other = swaps ? m_axis : n_axis;
  const Box box{node.m, node.n, 1};
  const int64_t a_k = a.take(k_axis), b_k = b.take(k_axis);
  const Tile tile = tile_.with_rows(box[axis]);
  const View out = views.out.rows_along(axis);
  const Product product{{a.rows_along(axis), node.k, a_k},
                        {b.rows_along(axis), node.k, b_k},
                        node.block,
                        start.rows_along(axis)};
  if (box[other] > 1 || !writer_.can_multiply(tile, out, product)) return false;
  writer_.multiply(tile, out, product);
  return true;
}

void RowTile::sum(const sdk::Node& node, Views views) {
  if (try_fused_product(node, views)) return;
  const Box box{node.m, node.n, 1};
  const bool in_place = node.blocks() == 1 && tile_.suits(views.out);
  const View out =
      in_place ? views.out : temporary(node.out.type, box, stack_levels(node.blocks()));
  if (node.has(NNRUN_CONTINUE) && !same_place(out, views.in[2])) copy(box, out, views.in[2]);

  SumShape shape = shape_of_sum(node);
  shape.out_level = node.m * node.n * tile_.padded_lanes;
  if (node.opcode == NNRUN_REDUCE) {
    call_sum(node, shape, out, View(), views.in[0]);
  } else {
    call_sum(node, shape, out, views.in[0], views.in[1]);
  }
  if (!in_place) copy(box, views.out, out);
}

void RowTile::call_sum(const sdk::Node& node, SumShape shape, View out, View a, View b) {
  const bool is_matmul = node.opcode == NNRUN_MATMUL;
  SumKind kind = kind_of_sum(node, a.tile.lane != 0 && b.tile.lane != 0);
  // Shared weights become the kernel's rows of numbers. A lanewise sum comes back to its rows for
  // each microtile, so they had better stay in cache.
  const bool swaps = kind == SumKind::lanewise ? terms_collide(a) && !terms_collide(b)
                                               : is_matmul && b.tile.lane == 0;
  if (swaps) std::swap(a, b);
  const int a_axis = swaps ? n_axis : m_axis;
  const int b_axis = swaps ? m_axis : n_axis;
  if (kind == SumKind::lanewise) a = in_vectors(node, a);
  // A single result would use a transposed copy only once.
  if (kind == SumKind::product && node.m * node.n == 1 && tile_.can_transpose(b)) {
    kind = SumKind::transposed;
  } else {
    b = in_vectors(node, b);
  }

  Box left{node.m, node.n, 1};
  const int64_t width = vector_lanes(writer_.target(), out.type);
  if (is_matmul) {
    shape.rows = std::exchange(left[a_axis], 1);
    shape.a_row = a.take(a_axis);
    shape.out_row = out.take(a_axis);
  }
  if (is_matmul ? kind != SumKind::lanewise : node.n == 1) {
    shape.columns = tile_.padded_lanes / width;
    shape.out_column = width;
    shape.b_lane = b.tile.lane;
    shape.b_column = width;
    if (kind == SumKind::product) shape.b_column *= writer_.target().panel_vectors;
    if (kind == SumKind::transposed) shape.b_column *= b.tile.lane;
  } else {
    shape.repeats = tile_.padded_lanes / width;
    shape.columns = std::exchange(left[b_axis], 1);
    shape.out_column = out.take(b_axis);
    shape.b_column = b.take(b_axis);
  }
  shape.a_k = a.take(k_axis);
  shape.b_k = b.take(k_axis);

  const SumKernel kernel = writer_.target().sum(kind, out.type);
  const Step step = kind == SumKind::lanewise && node.k > 2 * chunk
                        ? sum_in_chunks(kernel, shape, node.k, tile_, out, a, b)
                        : sum_at_once(kernel, shape, node.k, out, a, b);
  const int axis = left[m_axis] > 1 ? m_axis : n_axis;
  if (left[axis] == 1) return writer_.add(step);
  writer_.loop(axis, 0, left[axis], 1, [&] { writer_.add(step); });
}

}  // namespace nnrun::cpu
