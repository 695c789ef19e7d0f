#include "cpu/codegen/writer.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <limits>
#include <numeric>

#include "cpu/passes/split_k.hpp"

namespace nnrun::cpu {
namespace {

TileShape shape_of(const Tile& tile, const Views& views) {
  return {.rows = tile.rows,
          .lanes = tile.lanes,
          .padded_lanes = views.out.is_padded ? tile.padded_lanes : 0,
          .out = views.out.tile,
          .in = {views.in[0].tile, views.in[1].tile, views.in[2].tile}};
}

/// Makes one long row of rows that follow each other in every operand.
void join_rows(TileShape& shape) {
  const auto follow = [&](const Strides& strides) {
    return strides.row == strides.lane * shape.lanes;
  };
  if (!follow(shape.out) || !std::ranges::all_of(shape.in, follow)) return;
  shape.lanes *= std::exchange(shape.rows, 1);
}

/// An iota that is the same for every tile is a copy from a table, and so it can be fused.
std::optional<View> table_of_iota(const Tile& tile, const View& pattern) {
  static const std::vector<int32_t> counting = [] {
    std::vector<int32_t> numbers(1 << 14);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }();
  const auto [row, lane] = pattern.tile;
  const uint64_t end = counting.size();
  if (pattern.stride != Indices{} || pattern.origin >= end || uint64_t(row) >= end ||
      uint64_t(lane) > 1 || pattern.origin + row * (tile.rows - 1) + lane * tile.lanes >= end) {
    return std::nullopt;
  }
  return View{.type = NNRUN_I32,
              .element_bytes = sizeof(int32_t),
              .origin = reinterpret_cast<uintptr_t>(&counting[pattern.origin]),
              .tile = pattern.tile};
}

}  // namespace

View ones(uint32_t type) {
  static const std::vector<float> singles(16, 1);
  static const std::vector<double> doubles(8, 1);
  const void* const first =
      type == NNRUN_F32 ? static_cast<const void*>(singles.data()) : doubles.data();
  return {.type = type,
          .element_bytes = static_cast<int64_t>(nnrun_type_size(type)),
          .origin = reinterpret_cast<uintptr_t>(first)};
}

int64_t lane_unit(const Target& target, const std::vector<sdk::Node>& nodes) {
  int64_t unit = 1;
  sdk::for_each_leaf(nodes, [&](const sdk::Node& node) {
    unit = std::max(unit, vector_lanes(target, node.out.type));
    if (node.opcode == NNRUN_MAP) unit = std::max(unit, vector_lanes(target, node.in[0].type));
    if (node.opcode == NNRUN_GATHER) unit = target.lanes_of_32_bits;
  });
  return unit;
}

int64_t stack_levels(int64_t blocks) {
  return static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(blocks)));
}

SumShape shape_of_sum(const sdk::Node& node) {
  const bool is_max = kind_of_sum(node, false) == SumKind::max;
  const double zero = node.has(joins_subtrees) ? -0.0 : 0.0;
  return {.block = node.block,
          .start = is_max ? -std::numeric_limits<double>::infinity() : zero,
          .continues = node.has(NNRUN_CONTINUE)};
}

SumKind kind_of_sum(const sdk::Node& node, bool both_vary) {
  if (node.opcode == NNRUN_MATMUL) return both_vary ? SumKind::lanewise : SumKind::product;
  return node.function == NNRUN_MAX ? SumKind::max : SumKind::add;
}

Step sum_at_once(SumKernel kernel, const SumShape& shape, int64_t k, const View& out, const View& a,
                 const View& b) {
  return [=, to = Address(out), first = Address(a), second = Address(b)](Frame& frame) {
    kernel(shape, {.count = k}, to(frame), first(frame), second(frame));
  };
}

Steps Writer::finish() {
  flush();
  return std::exchange(steps_, {});
}

Tile Writer::open_tile() const {
  return fusion_ ? Tile{fusion_->kernel().rows, fusion_->kernel().lanes} : Tile{0, 0};
}

void Writer::add(Step step) {
  flush();
  steps_.push_back(std::move(step));
}

void Writer::fuse(uint32_t type, const Tile& tile, const std::function<bool(Fusion&)>& add) {
  if (type == NNRUN_I32) type = NNRUN_F32;  // They share their vectors.
  const Tile open = open_tile();
  const bool fits = open.rows == tile.rows && open.lanes == tile.lanes;
  if (fits && fusion_ && fusion_->kernel().type == type && add(*fusion_)) return;
  flush();
  add(fusion_.emplace(type, tile.rows, tile.lanes));
}

void Writer::flush() {
  if (!fusion_) return;
  const jit::Kernel kernel = std::move(*fusion_).finish();
  fusion_.reset();
  if (!kernel.values.empty()) {
    if (is_printed("kernels")) std::fputs(kernel.summary().c_str(), stderr);
    steps_.push_back(compiler_->compile(kernel));
  }
  for (const View& view : std::exchange(read_by_fusion_, {})) scratch_.release(view);
}

Steps Writer::record(const std::function<void()>& body) {
  Steps outer = finish();
  body();
  flush();
  return std::exchange(steps_, std::move(outer));
}

void Writer::loop(int axis, int64_t first, int64_t end, int64_t stride,
                  const std::function<void()>& body) {
  add([=, steps = record(body)](Frame& frame) {
    for (int64_t index = first; index < end; index += stride) {
      frame.index[axis] = index;
      run_steps(steps, frame);
    }
    if (axis == tile_row_axis) frame.index[axis] = 0;
  });
}

void Writer::elementwise(const sdk::Node& node, const Tile& tile, Views views) {
  TileShape shape = shape_of(tile, views);
  if (node.opcode == NNRUN_IOTA) {
    const std::optional<View> table = table_of_iota(tile, views.in[0]);
    table&& compiler_ != nullptr ? copy(tile, views.out, *table) : call(target_.iota, shape, views);
  } else if (node.opcode == NNRUN_GATHER) {
    shape.table_size = node.k;
    shape.table_stride = views.in[0].take(NNRUN_AXIS_K);
    call(target_.gather(node.out.type, shape), shape, views);
  } else if (node.function == NNRUN_COPY) {
    copy(tile, views.out, views.in[0]);
  } else {
    map(node.function, tile, views);
  }
}

void Writer::map(uint32_t function, const Tile& tile, Views views) {
  const View out = views.out;
  const std::span in = std::span(views.in).first(std::ranges::count_if(views.in, &View::is_used));
  const bool is_fused = fuses(function, in[0].type, out.type);
  const auto suits = [&](const View& view, bool is_result) {
    if (is_fused) return Fusion::can_access({view}, tile.lanes, is_result);
    return tile.suits(view) || (!is_result && view.tile.lane == 0 && in.size() > 1);
  };
  uint32_t repeated = 0;
  for (uint32_t bit = 1; View & view : in) {
    if (!suits(view, false)) {
      const Tile needed = tile.with_rows(view.tile.row == 0 ? 1 : tile.rows);
      const View staged = temporary(allocate(view.type, needed));
      copy(needed, staged, view);
      view = staged;
    }
    if (view.tile.lane == 0) repeated |= bit;
    bit *= 2;
  }
  if (!suits(out, true)) views.out = temporary(allocate(out.type, tile));
  if (is_fused) {
    fuse(out.type, tile, [&](Fusion& it) { return it.add_map(function, views.out, in); });
  } else {
    TileShape shape = shape_of(tile, views);
    shape.lanes = tile.padded_lanes;
    join_rows(shape);
    call(target_.map(function, in[0].type, out.type, repeated), shape, views);
  }
  if (!suits(out, true)) copy(tile, out, views.out);
}

bool Writer::can_multiply(const Tile& tile, const View& out, const Product& product) const {
  const auto& [numbers, vectors, block, start] = product;
  // Each block has code of its own.
  constexpr int64_t most_blocks = 1024;
  return fuses(NNRUN_FMA, out.type, out.type) && numbers.terms > 0 &&
         numbers.terms / block <= most_blocks && jit::is_addressable(numbers) &&
         Fusion::can_access(vectors, tile.lanes, true) &&
         Fusion::can_access({out}, tile.lanes, true) &&
         (!start.is_used() || Fusion::can_access({start}, tile.lanes, false));
}

void Writer::multiply(const Tile& tile, const View& out, const Product& product) {
  const int64_t terms = product.numbers.terms;
  if (terms <= product.block)
    return fuse(out.type, tile, [&](Fusion& it) { return it.add_product(out, product); });
  // The two subtrees of the ABI's tree of blocks.
  const auto half =
      product.block *
      static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>((terms - 1) / product.block)));
  Views sums{out};
  for (const int side : {0, 1}) {
    Product part = product;
    for (jit::Access* factor : {&part.numbers, &part.vectors}) {
      factor->view.origin += side * half * factor->k_stride * factor->view.element_bytes;
      factor->terms = side == 0 ? half : terms - half;
    }
    multiply(tile, sums.in[side] = allocate(out.type, tile), part);
  }
  map(NNRUN_ADD, tile, sums);
  for (const int side : {0, 1}) release(sums.in[side]);
}

void Writer::copy(const Tile& tile, const View& out, const View& in) {
  if (fuses(NNRUN_COPY, in.type, out.type) && Fusion::can_access({out}, tile.lanes, true) &&
      Fusion::can_access({in}, tile.lanes, false)) {
    return fuse(out.type, tile, [&](Fusion& it) { return it.add_map(NNRUN_COPY, out, {&in, 1}); });
  }
  const Views views{out, {in}};
  TileShape shape = shape_of(tile, views);
  if (out.is_padded && tile.suits(in)) shape.lanes = tile.padded_lanes;
  if (shape.padded_lanes <= shape.lanes) join_rows(shape);
  call(target_.copy(out.type, shape), shape, views);
}

void Writer::call(TileKernel kernel, const TileShape& shape, const Views& views) {
  const auto call_with = [&](const auto&... in) {
    add([kernel, out = Address(views.out), in..., shape](Frame& frame) {
      const std::array<const void*, 3> inputs{in(frame)...};
      kernel(shape, out(frame), inputs[0], inputs[1], inputs[2]);
    });
  };
  const auto& [a, b, c] = views.in;
  if (c.is_used()) return call_with(Address(a), Address(b), Address(c));
  b.is_used() ? call_with(Address(a), Address(b)) : call_with(Address(a));
}

View Writer::allocate(uint32_t type, const Tile& tile) {
  View view = scratch_.allocate(type, tile.rows * tile.padded_lanes);
  view.tile = {tile.rows > 1 ? tile.padded_lanes : 0, 1};
  return view;
}

void Writer::release_temporaries() {
  for (const View& view : std::exchange(temporaries_, {})) release(view);
}

void Writer::release(const View& view) {
  if (fusion_ && !fusion_->discard(view)) return read_by_fusion_.push_back(view);
  scratch_.release(view);
}

}  // namespace nnrun::cpu
