#include "graph/node_writer.hpp"

#include "graph/operator.hpp"

namespace nnrun {

using Kind = Node::Kind;

bool is_computed(const Node& node) {
  return node.kind == Kind::gather || node.kind == Kind::iota || node.kind == Kind::map ||
         node.kind == Kind::reduce || node.kind == Kind::matmul || node.kind == Kind::operation;
}

int origin_of(const std::vector<Node>& nodes, int id) {
  while (nodes[id].kind == Kind::custom) id = nodes[id].inputs[0];
  return id;
}

NodeWriter::NodeWriter(Program& program, const Graph& graph)
    : program_(program), nodes_(graph.nodes()) {
  places_.reserve(nodes_.size());
  for (const Node& node : nodes_) places_.push_back(is_computed(node) ? Operand() : node.source);
}

Operand NodeWriter::operand(int id, Axis axis) const {
  if (id == Node::none) return {};
  const bool repeats = nodes_[id].width == 1 || place(id).buffer == NNRUN_CONSTANT;
  return place(id).along(axis, repeats ? 0 : 1);
}

void NodeWriter::write(int id, const Operand& place, int64_t steps) {
  const Node& node = nodes_[id];
  const auto [a, b, c] = node.inputs;
  const Shape shape{steps, node.width};
  places_[id] = place;
  const Operand out = operand(id);
  program_.set_label(node.label);
  switch (node.kind) {
    case Kind::gather: write_gather(node, out, steps); break;
    case Kind::iota: program_.iota(shape, out, node.source); break;
    case Kind::reduce:
      program_.reduce(node.function, shape, {nodes_[a].width, sum_block}, out, operand(a, Axis::k));
      break;
    case Kind::matmul: write_matmul(node, out, steps); break;
    case Kind::operation: write_operation(node, place); break;
    default: program_.map(node.function, shape, out, {operand(a), operand(b), operand(c)});
  }
}

void NodeWriter::copy(int id, const Operand& to) {
  const int64_t width = nodes_[id].width;
  program_.map(NNRUN_COPY, {1, width}, to.along(Axis::n, width == 1 ? 0 : 1), {operand(id)});
}

void NodeWriter::write_gather(const Node& node, const Operand& out, int64_t steps) {
  const int index = node.inputs[0];
  const int64_t count = nodes_[index].width, columns = node.width / count;
  const Operand table = node.source.along(Axis::n);
  if (count == 1) {
    program_.gather({steps, columns}, out, table, node.rows, operand(index));
  } else if (columns == 1) {
    program_.gather({steps, count}, out, node.source, node.rows, operand(index));
  } else {  // The taps of one row, which has no steps: they can take m.
    program_.gather({count, columns}, out.along(Axis::m, columns), table, node.rows,
                    operand(index, Axis::m));
  }
}

void NodeWriter::write_operation(const Node& node, const Operand& out) {
  const auto first = [&](int id) { return id == Node::none ? Operand() : place(id); };
  const auto [a, b, c] = node.inputs;
  node.op->write({program_, node.geometry, out, {first(a), first(b), first(c)}});
}

void NodeWriter::write_matmul(const Node& node, const Operand& out, int64_t steps) {
  const auto [x, weights, start] = node.inputs;
  const Node& matrix = nodes_[weights];
  const Axis down = node.transposed ? Axis::n : Axis::k;
  const Axis across = node.transposed ? Axis::k : Axis::n;
  const int64_t count = node.transposed ? matrix.width : matrix.rows;
  const Terms terms{
      .count = count, .block = start == Node::none ? sum_block : count, .start = operand(start)};
  program_.matmul({steps, node.width}, terms, out, operand(x, Axis::k),
                  matrix.source.along(down, matrix.width).along(across));
}

}  // namespace nnrun
