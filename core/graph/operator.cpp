#include "graph/operator.hpp"

namespace nnrun {

Value add_operation(const Operator& op, const Geometry& geometry, Dims result,
                    const std::vector<Value>& inputs) {
  Node node{.kind = Node::Kind::operation,
            .type = inputs.front().node().type,
            .width = result.size(),
            .grid = result.grid,
            .op = &op,
            .geometry = geometry};
  for (size_t place = 0; const Value& input : inputs) {
    node.inputs.at(place++) = input.id();
    node.learns = node.learns || input.node().learns;
  }
  return inputs.front().graph().add(std::move(node));
}

std::vector<Size2d> taps_of(const Window& window) {
  std::vector<Size2d> taps;
  taps.reserve(window.kernel.area());
  for (int64_t tap = 0; tap < window.kernel.area(); ++tap) {
    taps.push_back({tap / window.kernel.width, tap % window.kernel.width});
  }
  return taps;
}

void write_zeros(Program& program, const Operand& to, int64_t count) {
  program.map(NNRUN_COPY, {1, count}, to.along(Axis::n), {constant(to.element_type(), 0)});
}

void WindowRow::for_each(const OperatorSite& site,
                         const std::function<void(const WindowRow&)>& write) {
  const int64_t rows = site.geometry.to.grid.height;
  if (rows == 1) return write({site.geometry, std::nullopt});
  site.program.loop(rows, NNRUN_INDEPENDENT, [&](Axis row) { write({site.geometry, row}); });
}

Operand WindowRow::results(const Operand& first, Axis axis) const {
  return in(first, geometry_.to, {0, 0}).along(axis);
}

Operand WindowRow::taps(const Operand& first, Size2d tap, Axis axis) const {
  const auto& [kernel, stride, dilation] = geometry_.window;
  const Size2d start{tap.height * dilation.height, tap.width * dilation.width};
  return in(first, geometry_.from, start, stride).along(axis);
}

Operand WindowRow::in(const Operand& first, const Dims& dims, Size2d start, Size2d stride) const {
  const Operand own = row_ ? first.along(*row_, stride.height * dims.pitch()) : first;
  return own.at(dims.offset_of(start)).along(Axis::m, stride.width * dims.channels);
}

}  // namespace nnrun
