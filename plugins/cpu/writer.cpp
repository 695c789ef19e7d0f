#include "cpu/writer.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "cpu/subtotals.hpp"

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

}  // namespace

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
                 const View& b, const View& with) {
  return [=, to = Address(out), first = Address(a), second = Address(b),
          third = Address(with)](Frame& frame) {
    const Terms terms{.count = k, .lookahead = frame.lookahead, .with = third(frame)};
    kernel(shape, terms, to(frame), first(frame), second(frame));
  };
}

Steps Writer::record(const std::function<void()>& body) {
  Steps outer = finish();
  body();
  return std::exchange(steps_, std::move(outer));
}

void Writer::loop(int axis, int64_t first, int64_t end, int64_t stride,
                  const std::function<void()>& body) {
  add([=, steps = record(body)](Frame& frame) {
    for (int64_t index = first; index < end; index += stride) {
      frame.index[axis] = index;
      run_steps(steps, frame);
    }
  });
}

void Writer::elementwise(const sdk::Node& node, const Tile& tile, Views views) {
  TileShape shape = shape_of(tile, views);
  if (node.opcode == NNRUN_IOTA) {
    call(target_.iota, shape, views);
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
  const auto arity = std::ranges::count_if(views.in, &View::is_used);
  uint32_t repeated = 0;
  for (int input = 0; input < arity; ++input) {
    View& in = views.in[input];
    if (in.tile.lane == 0 && arity > 1) {
      repeated |= 1U << input;
    } else if (!tile.suits(in)) {
      const Tile needed = tile.with_rows(in.tile.row == 0 ? 1 : tile.rows);
      const View staged = temporary(allocate(in.type, needed));
      copy(needed, staged, in);
      in = staged;
    }
  }
  const View out = views.out;
  if (!tile.suits(out)) views.out = temporary(allocate(out.type, tile));

  TileShape shape = shape_of(tile, views);
  shape.lanes = tile.padded_lanes;
  join_rows(shape);
  call(target_.map(function, views.in[0].type, out.type, repeated), shape, views);
  if (!tile.suits(out)) copy(tile, out, views.out);
}

void Writer::update(size_t number, const Tile& tile, const std::vector<View>& inputs) {
  UpdateShape shape{tile.rows, tile.lanes};
  std::ranges::transform(inputs, shape.row_strides.begin(),
                         [](const View& it) { return it.tile.row; });
  const auto follows = [&](const View& it) { return it.tile.row == it.tile.lane * tile.lanes; };
  if (tile.lanes > 1 && std::ranges::all_of(inputs, follows))
    shape.lanes *= std::exchange(shape.rows, 1);
  add([kernel = target_.update(number, inputs[0].type), shape,
       addresses = std::vector<Address>(inputs.begin(), inputs.end())](Frame& frame) {
    std::array<void*, most_chain_inputs> found;
    std::ranges::transform(addresses, found.begin(), [&](const Address& it) { return it(frame); });
    kernel(shape, found);
  });
}

void Writer::copy(const Tile& tile, const View& out, const View& in) {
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
  for (const View& view : temporaries_) scratch_.release(view);
  temporaries_.clear();
}

}  // namespace nnrun::cpu
