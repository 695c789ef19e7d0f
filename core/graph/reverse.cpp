#include "graph/reverse.hpp"

#include <algorithm>
#include <numbers>
#include <stdexcept>

#include "graph/operator.hpp"
#include "ir/catalog.hpp"

namespace nnrun {

Value chain_rule(uint32_t function, size_t place, const std::vector<Value>& in, Value y,
                 Value delta) {
  const auto second_if = [&](Value test, size_t second) {
    return place == second ? select(test, delta, 0) : select(test, 0, delta);
  };
  switch (function) {
    case NNRUN_ADD: return delta;
    case NNRUN_SUBTRACT: return place == 0 ? delta : -delta;
    case NNRUN_NEGATE: return -delta;
    case NNRUN_MULTIPLY: return delta * in[1 - place];
    case NNRUN_FMA: return place == 2 ? delta : delta * in[1 - place];
    case NNRUN_DIVIDE: return place == 0 ? delta / in[1] : -(delta / in[1] * y);
    case NNRUN_ABS: return delta * (less(0, in[0]) - less(in[0], 0));
    case NNRUN_SQRT: return delta / (y + y);
    case NNRUN_EXP: return delta * y;
    case NNRUN_LOG: return delta / in[0];
    case NNRUN_LOG1P: return delta / (in[0] + 1);
    case NNRUN_TANH: return delta * fma(-y, y, 1);
    case NNRUN_SIGMOID: return delta * (y * (1 - y));
    case NNRUN_ERFC: return delta * (exp(-in[0] * in[0]) * (-2 * std::numbers::inv_sqrtpi));
    case NNRUN_MIN: return second_if(less(in[1], in[0]), 1);
    case NNRUN_MAX: return second_if(less(in[0], in[1]), 1);
    case NNRUN_SELECT: return second_if(in[0], 1);
    default: throw std::logic_error(std::string(function_info(function).name) + " has no slope");
  }
}

namespace {

using Kind = Node::Kind;

class ReversePass {
 public:
  explicit ReversePass(Graph& graph) : graph_(graph), deltas_(graph.nodes().size()) {}

  void accumulate(Value input, Value term) {
    if (!input.node().learns) return;
    std::optional<Value>& delta = deltas_[input.id()];
    if (delta && term.node().kind == Kind::map && term.node().function == NNRUN_NEGATE) {
      delta = *delta - graph_.value(term.node().inputs[0]);
    } else {
      delta = delta ? *delta + term : term;
    }
  }

  /// Gives a delayed node's state the derivatives that come back from later steps.
  void accumulate_futures(Value delayed, const std::optional<Value>& steps_left) {
    const int64_t oldest = delayed.node().delay, taps = delayed.node().rows;
    const Value state = graph_.value(graph_.states()[delayed.node().link]);
    graph_.set_label(delayed.node().label + " backward");
    for (int64_t delay = oldest - taps + 1; delay <= oldest; ++delay) {
      Value term = graph_.add({.kind = Kind::future,
                               .type = state.node().type,
                               .width = state.width(),
                               .link = delayed.id(),
                               .delay = delay});
      if (steps_left) term = select(less(static_cast<double>(delay), *steps_left), term, 0);
      accumulate(state, term);
    }
  }

  const std::vector<StepDerivatives::Carry>& carries() const { return carries_; }

  std::vector<RowGradient> run() {
    for (int id = static_cast<int>(deltas_.size()) - 1; id >= 0; --id) {
      if (deltas_[id]) visit(graph_.value(id), *deltas_[id]);
    }
    const auto order = [](const RowGradient& gradient) { return gradient.parameter.id(); };
    std::ranges::sort(gradients_, {}, order);
    if (std::ranges::adjacent_find(gradients_, {}, order) != gradients_.end()) {
      throw std::logic_error("a matrix is used twice in one row");
    }
    return std::move(gradients_);
  }

 private:
  void visit(Value y, Value delta) {
    const Node node = y.node();  // A copy, since the graph grows.
    const std::vector<Value> in = graph_.inputs_of(y.id());
    graph_.set_label(node.label + " backward");
    switch (node.kind) {
      case Kind::parameter: gradients_.push_back({y, std::nullopt, delta}); break;
      case Kind::map: visit_map(node.function, in, y, delta); break;
      case Kind::reduce: accumulate(in[0], delta); break;
      case Kind::custom: accumulate(in[1], node.derivative(delta)); break;
      case Kind::matmul:
        if (node.transposed) throw std::logic_error("a backward pass has no derivative");
        gradients_.push_back({in[1], in[0], delta});
        accumulate(in[0], matmul(delta, in[1], true));
        if (in.size() > 2) accumulate(in[2], delta);
        break;
      case Kind::operation: visit_operation(node, in, y, delta); break;
      case Kind::delayed: carries_.push_back({y, delta}); break;
      default: break;
    }
  }

  void visit_operation(const Node& node, const std::vector<Value>& in, Value y, Value delta) {
    if (node.op->vjp == nullptr) throw std::logic_error("a backward pass has no derivative");
    if (delta.width() < node.width) delta = delta + graph_.view(constant(node.type, 0), node.width);
    for (size_t place = 0; place < in.size(); ++place) {
      if (!in[place].node().learns) continue;
      accumulate(in[place], node.op->vjp(node.geometry, y, place, delta));
    }
  }

  void visit_map(uint32_t function, const std::vector<Value>& in, Value y, Value delta) {
    // A square: both factors' terms in one product.
    if (function == NNRUN_MULTIPLY && in[0].id() == in[1].id()) {
      accumulate(in[0], (delta + delta) * in[0]);
      return;
    }
    for (size_t place = function == NNRUN_SELECT ? 1 : 0; place < in.size(); ++place) {
      if (!in[place].node().learns) continue;
      Value term = chain_rule(function, place, in, y, delta);
      if (in[place].width() < y.width()) {
        term = term.width() == 1 ? term * static_cast<double>(y.width()) : sum(term);
      }
      accumulate(in[place], term);
    }
  }

  Graph& graph_;
  /// By node. One of width 1 stands for the same derivative by each feature.
  std::vector<std::optional<Value>> deltas_;
  std::vector<RowGradient> gradients_;
  std::vector<StepDerivatives::Carry> carries_;
};

}  // namespace

std::vector<RowGradient> differentiate(Value loss, Value seed) {
  ReversePass pass(loss.graph());
  pass.accumulate(loss, seed);
  return pass.run();
}

StepDerivatives differentiate_through_time(std::span<const Value> outputs,
                                           const std::optional<Value>& steps_left) {
  Graph& graph = outputs.front().graph();
  StepDerivatives result{.first_node = static_cast<int>(graph.nodes().size())};
  ReversePass pass(graph);
  for (int id = 0; id < result.first_node; ++id) {
    if (graph.nodes()[id].kind != Kind::delayed) continue;
    pass.accumulate_futures(graph.value(id), steps_left);
  }
  for (const Value& output : outputs) {
    result.seeds.push_back(
        graph.add({.kind = Kind::seed, .type = output.node().type, .width = output.width()}));
    pass.accumulate(output, result.seeds.back());
  }
  result.gradients = pass.run();
  result.carries = pass.carries();
  return result;
}

}  // namespace nnrun
