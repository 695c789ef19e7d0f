#include "graph/node_writer.hpp"

#include <algorithm>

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
  if (count > 1 && columns == 1)
    return program_.gather({steps, count}, out, node.source, node.rows, operand(index));
  // The taps of one row have no steps, so they can take m.
  const int64_t rows = count == 1 ? steps : count;
  const Operand to = count == 1 ? out : out.along(Axis::m, columns);
  const auto gather = [&](const Operand& place, int64_t width) {
    program_.gather({rows, width}, place, node.source.along(Axis::n), node.rows,
                    operand(index, count == 1 ? Axis::n : Axis::m));
  };
  if (node.categories.empty()) return gather(to, columns);
  const int64_t width = std::ssize(node.categories);
  const Operand stored =
      program_.local(node.type, rows * width).along(Axis::m, rows > 1 ? width : 0);
  gather(stored.along(Axis::n), width);
  write_one_hot(node, rows, stored, to);
}

void NodeWriter::write_one_hot(const Node& node, int64_t rows, Operand stored, Operand out) {
  for (std::span<const int64_t> rest = node.categories; !rest.empty();) {
    const int64_t numbers = std::ranges::find_if(rest, std::identity()) - rest.begin();
    const int64_t taken = std::max<int64_t>(numbers, 1), width = numbers > 0 ? numbers : rest[0];
    if (numbers > 0) {
      program_.map(NNRUN_COPY, {rows, width}, out, {stored.along(Axis::n)});
    } else {
      const Operand places = program_.local(Type::i32, width).along(Axis::n);
      const Operand ranks = program_.local(node.type, width).along(Axis::n);
      program_.iota({1, width}, places, Operand().along(Axis::n));
      program_.map(NNRUN_CONVERT, {1, width}, ranks, {places});
      program_.map(NNRUN_EQUAL, {rows, width}, out, {ranks, stored});
    }
    rest = rest.subspan(taken);
    stored = stored.at(taken);
    out = out.at(width);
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
