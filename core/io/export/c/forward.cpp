#include "io/export/c/forward.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "graph/node_writer.hpp"
#include "io/export/c/operations.hpp"
#include "io/export/c/text.hpp"
#include "ir/catalog.hpp"

namespace nnrun::exporting {
namespace {

/// Empty where there is none. A pattern with no parenthesis is an operator.
std::string pattern_of(uint32_t function) {
  switch (function) {
    case NNRUN_COPY: return "$a";
    case NNRUN_NEGATE: return "-$a";
    case NNRUN_ADD: return "$a + $b";
    case NNRUN_SUBTRACT: return "$a - $b";
    case NNRUN_MULTIPLY: return "$a * $b";
    case NNRUN_DIVIDE: return "$a / $b";
    case NNRUN_LESS: return "$a < $b ? 1.0$f : 0.0$f";
    case NNRUN_EQUAL: return "$a == $b ? 1.0$f : 0.0$f";
    case NNRUN_SELECT: return "$a != 0.0$f ? $b : $c";
    case NNRUN_SQRT: return "sqrt$f($a)";
    case NNRUN_FMA: return "fma$f($a, $b, $c)";
    case NNRUN_MIN:
    case NNRUN_MAX: return "$name_$type($a, $b)";
    case NNRUN_ABS:
    case NNRUN_EXP:
    case NNRUN_LOG:
    case NNRUN_LOG1P:
    case NNRUN_TANH:
    case NNRUN_SIGMOID:
    case NNRUN_ERFC: return "$name_$type($a)";
    default: return "";
  }
}

/// A value that is needed once, and only element by element, becomes part of its reader's
/// expression. Others get an array, and so does each gate, which keeps the statements short.
class ForwardWriter {
 public:
  ForwardWriter(const Ensemble& ensemble, const Step& step, const StepPlaces& places)
      : ensemble_(ensemble),
        step_(step),
        places_(places),
        nodes_(step.nodes()),
        blanks_(blanks_of(ensemble.type)) {}

  std::string write() && {
    const std::vector<bool> is_stored = stored_nodes();
    for (int id = 0; id < std::ssize(nodes_); ++id) {
      if (is_stored[id]) store(id);
    }
    for (size_t index = 0; const Step::Memory& memory : step_.memories()) {
      code_ += code_line(
          2, fmt::format("push_{}({}, {}, {}, {});", blanks_["type"], places_.memories[index++],
                         memory.size(), pointer(memory.node), memory.width));
    }
    return std::move(code_);
  }

 private:
  using Kind = Node::Kind;

  struct Expression {
    std::string text;
    bool is_compound = false;
  };

  std::vector<bool> stored_nodes() const {
    std::vector<bool> is_stored(nodes_.size());
    for (int id = 0; id < std::ssize(nodes_); ++id) {
      const Node& node = nodes_[id];
      if (step_.uses(id) == 0 || !is_computed(node)) continue;
      const bool is_gate = node.kind == Kind::map && function_info(node.function).arity == 1 &&
                           nodes_[node.inputs[0]].kind == Kind::matmul;
      is_stored[id] = step_.uses(id) > 1 || is_gate;
      for (size_t place = 0; place < node.inputs.size(); ++place) {
        const int input = node.inputs[place];
        if (input == Node::none || !is_computed(nodes_[input])) continue;
        const bool is_read_whole = node.kind != Kind::map && place == 0;
        if (is_read_whole || nodes_[input].width != node.width) is_stored[input] = true;
      }
    }
    for (const Step::Prediction& prediction : step_.predictions())
      is_stored[prediction.node] = true;
    for (const Step::Memory& memory : step_.memories()) is_stored[memory.node] = true;
    return is_stored;
  }

  void store(int id) {
    const Node& node = nodes_[id];
    const auto prediction = std::ranges::find(step_.predictions(), id, &Step::Prediction::node);
    stem_ = node.label;
    const std::string value = element(id).text;
    if (prediction != step_.predictions().end()) {
      stored_[id] = {"y", prediction->first};
    } else {
      stored_[id] = {names_.add(stem_, fmt::format("_{}", stored_.size() + 1))};
      code_ +=
          code_line(2, fmt::format("{} {}[{}];", blanks_["real"], stored_[id].array, node.width));
    }
    const std::string statement = fmt::format("{} = {};", element(id).text, value);
    code_ += node.width == 1 ? code_line(2, statement) : for_each_i(2, node.width, statement);
  }

  Place place_of(int id) const {
    const Node& node = nodes_[id];
    if (stored_.contains(id)) return stored_.at(id);
    if (node.kind == Kind::delayed) return {places_.memories[node.link], step_.offset_of(node)};
    if (node.kind == Kind::parameter) return {places_.tensors.at(node.source.offset)};
    const auto& [array, offset] = places_.sources.at(node.source.buffer);
    return {array, offset + node.source.offset};
  }

  std::string pointer(int id) const {
    const auto [array, offset] = place_of(id);
    return plus(array, offset);
  }

  /// Element `i`.
  Expression element(int id) {
    const Node& node = nodes_[id];
    if (node.type != ensemble_.type) refuse_node(node, "C");
    if (!stored_.contains(id)) {
      if (node.kind == Kind::map) return mapped(node);
      if (node.kind == Kind::matmul && !node.transposed) return {product(node)};
      if (node.kind == Kind::reduce) return {reduced(node)};
      if (node.kind == Kind::operation) return {operated(node)};
      if (is_computed(node)) refuse_node(node, "C");
      if (node.source.buffer == NNRUN_CONSTANT) {
        return {real_literal(node.source.constant, node.type), node.source.constant < 0};
      }
    }
    const auto [array, offset] = place_of(id);
    return {
        fmt::format("{}[{}]", array, node.width == 1 ? std::to_string(offset) : plus("i", offset))};
  }

  Expression mapped(const Node& node) {
    std::string pattern = pattern_of(node.function);
    if (pattern.empty()) refuse_node(node, "C");
    const bool is_operator = pattern.find('(') == pattern.npos;
    std::array<int, 3> inputs = node.inputs;
    if (const Node& test = nodes_[inputs[0]];
        node.function == NNRUN_SELECT && test.kind == Kind::map && test.function == NNRUN_EQUAL &&
        test.inputs[0] == test.inputs[1] && !stored_.contains(inputs[0])) {
      pattern = "isnan($a) ? $c : $b";
      inputs[0] = test.inputs[0];
    }
    Blanks blanks = blanks_;
    blanks["name"] = function_info(node.function).name;
    for (char key = 'a'; const int input : inputs) {
      if (input == Node::none) break;
      const auto [text, is_compound] = element(input);
      blanks[{key++}] = is_operator && is_compound ? "(" + text + ")" : text;
    }
    return {fill(pattern, blanks), is_operator};
  }

  std::string product(const Node& node) {
    const auto [x, matrix, start] = node.inputs;
    const Parameter& tensor = step_.tensor_of(nodes_[matrix]);
    const int64_t first = (nodes_[matrix].source.offset - tensor.offset) / tensor.columns;
    const int64_t count = nodes_[matrix].rows;
    const std::string unit = places_.tensors.at(tensor.offset) + (node.width == 1 ? "[0]" : "[i]");
    const std::string terms = fmt::format("{}, {}, {}", pointer(x), plus(unit, first), count);
    const Layer& layer = ensemble_.network.layers()[tensor.layer];
    stem_ = fmt::format("{} {}", layer.name, layer.cell->gates[tensor.gate]);
    if (start == Node::none && count > sum_block) {
      return fmt::format("long_dot_{}({})", blanks_["type"], terms);
    }
    const std::string sum = start == Node::none ? real_literal(0, node.type) : element(start).text;
    return fmt::format("dot_{}({}, {})", blanks_["type"], sum, terms);
  }

  std::string operated(const Node& node) {
    const auto [x, weights, bias] = node.inputs;
    Blanks blanks = blanks_;
    blanks["i"] = node.width == 1 ? "0" : "i";
    blanks["x"] = pointer(x);
    if (weights != Node::none) blanks["weights"] = pointer(weights);
    if (bias != Node::none) blanks["bias"] = pointer(bias);
    const std::string pattern = operation_pattern(node, blanks);
    if (pattern.empty()) refuse_node(node, "C");
    return fill(pattern, blanks);
  }

  std::string reduced(const Node& node) {
    const int64_t count = nodes_[node.inputs[0]].width;
    const char* name = node.function == NNRUN_MAX ? "largest"
                       : count > sum_block        ? "long_sum"
                                                  : "sum";
    return fmt::format("{}_{}({}, {})", name, blanks_["type"], pointer(node.inputs[0]), count);
  }

  const Ensemble& ensemble_;
  const Step& step_;
  const StepPlaces& places_;
  const std::vector<Node>& nodes_;
  Blanks blanks_;
  Identifiers names_;
  std::string stem_;  ///< For the next array: the gate whose weights it reads, or its node's label
  std::map<int, Place> stored_;
  std::string code_;
};

}  // namespace

std::string forward_statements(const Ensemble& ensemble, const Step& step,
                               const StepPlaces& places) {
  return ForwardWriter(ensemble, step, places).write();
}

}  // namespace nnrun::exporting
