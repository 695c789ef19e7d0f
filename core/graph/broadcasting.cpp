#include <stdexcept>

#include "graph/lowering.hpp"
#include "graph/operator.hpp"
#include "graph/spatial.hpp"

namespace nnrun {
namespace {

void write_broadcast(const OperatorSite& site) {
  const Dims& to = site.geometry.to;
  const TensorView out{site.out, {to.positions(), to.channels}};
  const Axis varies = site.geometry.from.positions() == 1 ? Axis::n : Axis::m;
  site.program.map(NNRUN_COPY, out.shape, out.elements(), {site.in[0].along(varies)});
}

void write_channel_sums(const OperatorSite& site) {
  const Dims& from = site.geometry.from;
  site.program.reduce(NNRUN_ADD, {1, from.positions()}, {from.channels, sum_block},
                      site.out.along(Axis::n),
                      site.in[0].along(Axis::n, from.channels).along(Axis::k));
}

void write_position_sums(const OperatorSite& site) {
  const Dims& from = site.geometry.from;
  site.program.reduce(NNRUN_ADD, {1, from.channels}, {from.positions(), sum_block},
                      site.out.along(Axis::n),
                      site.in[0].along(Axis::n).along(Axis::k, from.channels));
}

constexpr Operator position_sums{Operator::Code::derivative, write_position_sums};

constexpr Operator broadcasting{
    Operator::Code::broadcast, write_broadcast, [](const Geometry& it, Value, size_t, Value delta) {
      return it.from.positions() == 1 ? sum_positions(delta, it.to)
                                      : sum_channels(reshape(delta, it.to));
    }};

constexpr Operator channel_sums{Operator::Code::sum_channels, write_channel_sums,
                                [](const Geometry& it, Value, size_t, Value delta) {
                                  return broadcast(reshape(delta, it.to), it.from);
                                }};

}  // namespace

Value reshape(Value x, Dims dims) {
  if (x.dims() == dims) return x;
  if (x.width() != dims.size()) throw std::logic_error("a shape doesn't fit its value");
  return x.graph().add({.kind = Node::Kind::custom,
                        .type = x.node().type,
                        .width = x.width(),
                        .inputs = {x.id(), x.id(), Node::none},
                        .learns = x.node().learns,
                        .grid = dims.grid,
                        .derivative = [](Value delta) { return delta; }});
}

Value broadcast(Value x, Dims dims) {
  if (x.width() == 1 || x.width() == dims.size()) return x;
  if (x.dims() != Dims{{}, dims.channels} && x.dims() != Dims{dims.grid}) {
    throw std::logic_error("a value doesn't repeat to that shape");
  }
  return add_operation(broadcasting, {x.dims(), dims}, dims, {x});
}

Value sum_channels(Value x) {
  const Dims from = x.dims(), to{from.grid};
  return from.positions() == 1 ? sum(x) : add_operation(channel_sums, {from, to}, to, {x});
}

Value sum_positions(Value delta, Dims dims) {
  const Dims to{{}, dims.channels};
  return add_operation(position_sums, {dims, to}, to, {delta});
}

}  // namespace nnrun
