#include "graph/lowering.hpp"

namespace nnrun {
namespace {

using Kind = Node::Kind;

std::vector<bool> live_nodes(const std::vector<Node>& nodes, std::span<const Value> results,
                             std::span<const RowGradient> gradients) {
  std::vector<bool> live(nodes.size());
  for (const Value& result : results) live[result.id()] = true;
  for (const RowGradient& gradient : gradients) {
    live[gradient.delta.id()] = true;
    if (gradient.x) live[gradient.x->id()] = true;
  }
  for (size_t id = nodes.size(); id-- > 0;) {
    if (!live[id]) continue;
    for (const int input : nodes[id].inputs) {
      if (input != Node::none) live[input] = true;
    }
  }
  return live;
}

}  // namespace

Lowering::Lowering(Program& program, std::span<const Value> results,
                   std::span<const RowGradient> gradients)
    : program_(program), nodes_(results.front().graph().nodes()), places_(nodes_.size()) {
  const std::vector<bool> live = live_nodes(nodes_, results, gradients);
  for (size_t id = 0; id < nodes_.size(); ++id) {
    if (live[id]) places_[id] = write(nodes_[id]);
  }
}

Operand Lowering::operand(int id, Axis axis) const {
  const bool repeats = nodes_[id].width == 1 || places_[id].buffer == NNRUN_CONSTANT;
  return places_[id].along(axis, repeats ? 0 : 1);
}

Operand Lowering::write(const Node& node) {
  if (node.kind == Kind::view || node.kind == Kind::parameter) return node.source;
  const int input = node.inputs[0];
  if (node.kind == Kind::custom) return places_[input];

  const Operand place = program_.local(node.type, node.width);
  const Operand out = place.along(Axis::n, node.width == 1 ? 0 : 1);
  const Shape shape{1, node.width};
  program_.set_label(node.label);
  switch (node.kind) {
    case Kind::gather:
      program_.gather(shape, out, node.source.along(Axis::n).along(Axis::k, node.width), node.rows,
                      places_[input]);
      break;
    case Kind::iota: program_.iota(shape, out, Operand().along(Axis::n)); break;
    case Kind::reduce:
      program_.reduce(node.function, shape, {nodes_[input].width, sum_block}, out,
                      operand(input, Axis::k));
      break;
    case Kind::matmul: write_matmul(node, out); break;
    default: write_map(node, out);
  }
  return place;
}

void Lowering::write_map(const Node& node, const Operand& out) {
  const auto in = [&](int place) {
    return node.inputs[place] == Node::none ? Operand() : operand(node.inputs[place], Axis::n);
  };
  program_.map(node.function, {1, node.width}, out, {in(0), in(1), in(2)});
}

void Lowering::write_matmul(const Node& node, const Operand& out) {
  const Node& matrix = nodes_[node.inputs[1]];
  const Axis down = node.transposed ? Axis::n : Axis::k;
  const Axis across = node.transposed ? Axis::k : Axis::n;
  program_.matmul({1, node.width}, {node.transposed ? matrix.width : matrix.rows, sum_block}, out,
                  operand(node.inputs[0], Axis::k),
                  matrix.source.along(down, matrix.width).along(across));
}

TensorView Lowering::sum_across(const RowGradient& gradient, const Terms& rows) const {
  const Node& parameter = gradient.parameter.node();
  const TensorView total{program_.local(parameter.type, parameter.rows * parameter.width),
                         {parameter.rows, parameter.width}};
  program_.set_label(parameter.label + " gradient");
  if (gradient.x) {
    program_.matmul(total.shape, rows, total.elements(), operand(*gradient.x, Axis::m),
                    operand(gradient.delta));
  } else {
    program_.reduce(NNRUN_ADD, total.shape, rows, total.elements(), operand(gradient.delta));
  }
  return total;
}

}  // namespace nnrun
