#include "graph/graph.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <stdexcept>

namespace nnrun {
namespace {

using Kind = Node::Kind;

/// With its kind and type, this tells its result. None for a node that is never shared.
std::optional<std::array<int64_t, 4>> recipe_of(const Node& it) {
  if (it.kind == Kind::map || it.kind == Kind::reduce)
    return {{it.function, it.inputs[0], it.inputs[1], it.inputs[2]}};
  if (it.kind == Kind::delayed) return {{it.link, it.delay, it.rows}};
  if (it.source.buffer != NNRUN_CONSTANT) return std::nullopt;
  return {{it.width, std::bit_cast<int64_t>(it.source.constant)}};
}

Value reduce(uint32_t function, Value a) {
  if (a.width() == 1) return a;
  return a.graph().add({.kind = Kind::reduce,
                        .type = a.node().type,
                        .inputs = {a.id(), Node::none, Node::none},
                        .function = function,
                        .learns = function == NNRUN_ADD && a.node().learns});
}

}  // namespace

const Node& Value::node() const { return graph_->nodes()[id_]; }

int64_t Value::width() const { return node().width; }

Dims Value::dims() const { return node().dims(); }

Value Graph::add(Node node) {
  const auto id = static_cast<int>(nodes_.size());
  if (const auto recipe = recipe_of(node)) {
    const auto [twin, is_new] = twins_.try_emplace({node.kind, node.type, *recipe}, id);
    if (!is_new) return value(twin->second);
  }
  node.label = label_;
  nodes_.push_back(std::move(node));
  return value(id);
}

std::vector<Value> Graph::inputs_of(int id) {
  std::vector<Value> inputs;
  for (const int input : nodes_[id].inputs) {
    if (input != Node::none) inputs.push_back(value(input));
  }
  return inputs;
}

Value Graph::view(const Operand& first, int64_t width) {
  return add({.kind = Kind::view, .type = first.element_type(), .width = width, .source = first});
}

Value Graph::parameter(const Operand& first, int64_t rows, int64_t columns) {
  return add({.kind = Kind::parameter,
              .type = first.element_type(),
              .width = columns,
              .source = first,
              .rows = rows,
              .learns = true});
}

Value Graph::gather(const Operand& table, int64_t rows, int64_t columns, Value indices,
                    std::span<const int64_t> categories) {
  int64_t width = columns;
  for (const int64_t count : categories) width += std::max<int64_t>(count - 1, 0);
  if (width == columns) categories = {};
  return add({.kind = Kind::gather,
              .type = table.element_type(),
              .width = indices.width() * width,
              .inputs = {indices.id(), Node::none, Node::none},
              .source = table.along(Axis::k, std::max(columns, table.stride[NNRUN_AXIS_K])),
              .rows = rows,
              .categories = {categories.begin(), categories.end()}});
}

Value Graph::iota(int64_t width, int64_t first, int64_t per_step) {
  return add({.kind = Kind::iota,
              .width = width,
              .source = Operand().at(first).along(Axis::m, per_step).along(Axis::n)});
}

State Graph::add_state(Type type, int64_t width) {
  states_.push_back(Node::none);
  return {static_cast<int>(states_.size()) - 1, type, width};
}

Value Graph::delayed(State state, TapRun taps) {
  return add({.kind = Kind::delayed,
              .type = state.type,
              .width = state.width * taps.count,
              .rows = taps.count,
              .link = state.index,
              .delay = taps.oldest,
              .learns = state.learns});
}

Value apply(uint32_t function, std::initializer_list<Value> inputs) {
  const Value* known =
      std::ranges::find_if(inputs, [](const Value& input) { return input.graph_ != nullptr; });
  if (known == inputs.end()) throw std::logic_error("a function of numbers alone has no graph");
  Graph& graph = known->graph();
  Node node{.kind = Kind::map, .type = known->node().type, .function = function};
  const bool compares = function == NNRUN_LESS || function == NNRUN_EQUAL;
  for (size_t place = 0; Value input : inputs) {
    if (input.graph_ == nullptr) input = graph.view(constant(node.type, input.number_));
    if (input.width() != node.width && std::min(input.width(), node.width) != 1) {
      throw std::logic_error("values of different widths meet");
    }
    const bool is_test = compares || (function == NNRUN_SELECT && place == 0);
    node.learns = node.learns || (input.node().learns && !is_test);
    node.width = std::max(node.width, input.width());
    if (node.grid == Size2d{}) node.grid = input.node().grid;
    node.inputs.at(place++) = input.id();
  }
  return graph.add(std::move(node));
}

Value convert(Value a, Type type) {
  return a.graph().add({.kind = Kind::map,
                        .type = type,
                        .width = a.width(),
                        .inputs = {a.id(), Node::none, Node::none},
                        .function = NNRUN_CONVERT,
                        .grid = a.node().grid});
}

Value matmul(Value x, Value matrix, bool transposed) {
  return x.graph().add({.kind = Kind::matmul,
                        .type = x.node().type,
                        .width = transposed ? matrix.node().rows : matrix.width(),
                        .inputs = {x.id(), matrix.id(), Node::none},
                        .transposed = transposed,
                        .learns = true});
}

Value add_matmul(Value start, Value x, Value matrix) {
  return x.graph().add({.kind = Kind::matmul,
                        .type = x.node().type,
                        .width = matrix.width(),
                        .inputs = {x.id(), matrix.id(), start.id()},
                        .learns = true});
}

Value sum(Value a) { return reduce(NNRUN_ADD, a); }

Value largest(Value a) { return reduce(NNRUN_MAX, a); }

Value stop_gradient(Value a) {
  return a.graph().add({.kind = Kind::custom,
                        .type = a.node().type,
                        .width = a.width(),
                        .inputs = {a.id(), a.id(), Node::none},
                        .grid = a.node().grid});
}

Value with_derivative(Value result, Value input, Derivative derivative) {
  return result.graph().add({.kind = Kind::custom,
                             .type = result.node().type,
                             .width = result.width(),
                             .inputs = {result.id(), input.id(), Node::none},
                             .learns = input.node().learns,
                             .grid = result.node().grid,
                             .derivative = std::move(derivative)});
}

}  // namespace nnrun
