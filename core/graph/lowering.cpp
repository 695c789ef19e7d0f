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
    : program_(program),
      writer_(program, results.front().graph()),
      nodes_(results.front().graph().nodes()),
      live_(live_nodes(nodes_, results, gradients)),
      steps_(steps) {
  write_up_to_seed();
}

void Lowering::resume(const Operand& seed) {
  writer_.set_place(next_++, seed);
  write_up_to_seed();
}

void Lowering::write_up_to_seed() {
  for (; next_ < std::ssize(nodes_) && nodes_[next_].kind != Node::Kind::seed; ++next_) {
    if (live_[next_] && is_computed(nodes_[next_])) write(next_, nodes_[next_], steps_);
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

TensorView Lowering::sum_across(const RowGradient& gradient, BatchSums& sums) const {
  const Node& parameter = gradient.parameter.node();
  const Shape shape{parameter.rows, parameter.width};
  program_.set_label(parameter.label + " gradient");
  if (!gradient.x) return sums.add(program_, shape, operand(gradient.delta));
  return sums.add_products(program_, shape, operand(*gradient.x, Axis::m), operand(gradient.delta));
}

TensorView BatchSums::next(Program& program, Type type, Shape shape) {
  if (written_ == places_.size())
    places_.push_back({program.local(type, shape.m * shape.n), shape});
  if (continue_chains_) rows_.start = places_[written_].elements();
  return places_[written_++];
}

TensorView BatchSums::add(Program& program, Shape shape, const Operand& values) {
  const TensorView total = next(program, values.element_type(), shape);
  program.reduce(NNRUN_ADD, shape, rows_, total.elements(), values);
  return total;
}

TensorView BatchSums::add_products(Program& program, Shape shape, const Operand& x,
                                   const Operand& delta) {
  const TensorView total = next(program, delta.element_type(), shape);
  program.matmul(shape, rows_, total.elements(), x, delta);
  return total;
}

}  // namespace nnrun
