#include "graph/lowering.hpp"

#include <algorithm>

namespace nnrun {
namespace {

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
                   std::span<const RowGradient> gradients, int64_t steps)
    : program_(program), writer_(program, results.front().graph()) {
  const std::vector<Node>& nodes = results.front().graph().nodes();
  const std::vector<bool> live = live_nodes(nodes, results, gradients);
  for (int id = 0; id < std::ssize(nodes); ++id) {
    if (live[id] && is_computed(nodes[id])) write(id, nodes[id], steps);
  }
}

void Lowering::write(int id, const Node& node, int64_t steps) {
  const auto moves = [&](int input) {
    return input != Node::none && step_stride(writer_.place(input)) != 0;
  };
  if (step_stride(node.source) == 0 && std::ranges::none_of(node.inputs, moves)) {
    return writer_.write(id, program_.local(node.type, node.width));
  }
  const Operand place = program_.local(node.type, steps * node.width);
  writer_.write(id, place.along(Axis::m, node.width), steps);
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
