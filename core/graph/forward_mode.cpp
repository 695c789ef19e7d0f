#include "graph/forward_mode.hpp"

#include <stdexcept>

#include "graph/operator.hpp"

namespace nnrun {
namespace {

/// Its derivative is the same function of its inputs' derivatives.
bool is_linear(uint32_t function) {
  return function == NNRUN_ADD || function == NNRUN_SUBTRACT || function == NNRUN_NEGATE ||
         function == NNRUN_SELECT;
}

}  // namespace

ForwardMode::ForwardMode(std::span<const Value> results)
    : graph_(results.front().graph()),
      results_(results.begin(), results.end()),
      needs_(results_),
      node_count_(static_cast<int>(graph_.nodes().size())),
      slopes_(node_count_) {
  std::vector<bool> is_used(node_count_);
  for (const Value& result : results) is_used[result.id()] = true;
  for (const int state : graph_.states()) is_used[state] = true;
  for (int id = node_count_; id-- > 0;) {
    const Node& node = graph_.nodes()[id];
    if (!is_used[id] || !node.learns) continue;
    for (size_t place = node.kind == Node::Kind::custom ? 1 : 0; place < 3; ++place) {
      if (node.inputs[place] != Node::none) is_used[node.inputs[place]] = true;
    }
    derived_.insert(id);
    add_slopes(id);
  }
  for (int64_t unit = 0; auto& [parameter, use] : uses_) {
    use.first_unit = unit;
    unit += graph_.nodes()[parameter].width;
  }
}

void ForwardMode::add_slopes(int id) {
  const Node node = graph_.nodes()[id];  // A copy, since the graph grows.
  const std::vector<Value> in = graph_.inputs_of(id);
  graph_.set_label(node.label + " slope");
  const auto one = [&] { return graph_.view(constant(node.type, 1)); };
  const auto keep = [&](size_t place, Value slope) {
    slopes_[id][place] = slope;
    needs_.push_back(slope);
  };
  if (node.kind == Node::Kind::parameter) {
    uses_.try_emplace(id);
  } else if (node.kind == Node::Kind::matmul) {
    if (!uses_.try_emplace(in[1].id(), Use{in[0]}).second || node.transposed) {
      throw std::logic_error("a matrix is used twice in one step, or transposed");
    }
    needs_.push_back(in[0]);
  } else if (node.kind == Node::Kind::operation && node.op->jvp != nullptr) {
    needs_.insert(needs_.end(), in.begin(), in.end());
  } else if (node.kind == Node::Kind::custom) {
    keep(1, node.derivative(one()));
  } else if (node.kind == Node::Kind::map && node.function == NNRUN_SELECT) {
    needs_.push_back(in[0]);
  } else if (node.kind == Node::Kind::map && !is_linear(node.function)) {
    const bool multiplies = node.function == NNRUN_MULTIPLY || node.function == NNRUN_FMA;
    for (size_t place = 0; place < in.size() && place < 2; ++place) {
      if (!in[place].node().learns) continue;
      keep(place, multiplies ? in[1 - place]
                             : chain_rule(node.function, place, in, graph_.value(id), one()));
    }
  }
}

void ForwardMode::write_tables(Program& program, const TimeLoops& values, int64_t steps,
                               int64_t weights, const std::function<int64_t(int64_t)>& number_of) {
  std::map<int, int64_t> first_inputs;  // Gates share theirs.
  input_count_ = 1;
  for (const auto& [parameter, use] : uses_) {
    if (use.input && first_inputs.try_emplace(use.input->id(), input_count_).second) {
      input_count_ += use.input->width();
    }
  }
  const Type type = results_.front().node().type;
  steps_ = steps;
  inputs_ = program.local(type, steps * input_count_).along(Axis::m, input_count_);
  program.set_label("inputs of the weights");
  program.map(NNRUN_COPY, {steps, 1}, inputs_, {constant(type, 1)});
  for (const auto& [id, first] : first_inputs) {
    const Value input = graph_.value(id);
    program.map(NNRUN_COPY, {steps, input.width()}, inputs_.at(first).along(Axis::n),
                {values.history(input).along(Axis::n)});
  }

  input_numbers_ = program.local(Type::i32, weights);
  unit_numbers_ = program.local(Type::i32, weights);
  program.set_label("places of the weights");
  for (const auto& [parameter, use] : uses_) {
    const Node& tensor = graph_.nodes()[parameter];
    const auto fill = [&](const Operand& table, const Operand& pattern) {
      const TensorView part{table.at(number_of(tensor.source.offset)), {tensor.rows, tensor.width}};
      program.iota(part.shape, part.elements(), pattern);
    };
    fill(input_numbers_,
         use.input ? Operand().at(first_inputs.at(use.input->id())).along(Axis::m) : Operand());
    fill(unit_numbers_, Operand().at(use.first_unit).along(Axis::n));
  }
}

/// Makes the graph of the derivatives by one weight. An absent derivative is zero.
class ForwardMode::TangentPass {
 public:
  /// The weight multiplies `input`, and adds to `unit`.
  TangentPass(const ForwardMode& whole, const TimeLoops& values, Value input, Value unit)
      : whole_(whole),
        values_(values),
        step_(input.graph()),
        input_(input),
        unit_(unit),
        tangents_(whole.node_count_) {}

  std::vector<Value> run() {
    const std::vector<Node>& nodes = whole_.graph_.nodes();
    for (const int id : whole_.graph_.states()) {
      states_.push_back(step_.add_state(nodes[id].type, nodes[id].width));
    }
    for (const int id : whole_.derived_) {
      step_.set_label(nodes[id].label + " sensitivity");
      const Value tangent = derive(id, nodes[id]);
      tangents_[id] = tangent.width() == nodes[id].width
                          ? tangent
                          : tangent + step_.view(constant(nodes[id].type, 0), nodes[id].width);
    }
    for (const State& state : states_) step_.define(state, of(whole_.graph_.states()[state.index]));
    std::vector<Value> results;
    results.reserve(whole_.results_.size());
    for (const Value& result : whole_.results_) results.push_back(of(result.id()));
    return results;
  }

 private:
  Value of(int id) const { return id == Node::none ? 0 : tangents_[id].value_or(0); }
  bool has(int id) const { return id != Node::none && tangents_[id]; }
  Value kept(Value value) const { return step_.view(values_.history(value), value.width()); }

  Value derive(int id, const Node& node) const {
    const auto [a, b, c] = node.inputs;
    switch (node.kind) {
      case Node::Kind::parameter: {
        const Value units = step_.iota(node.width, whole_.uses_.at(id).first_unit);
        return convert(equal(units, unit_), node.type);
      }
      case Node::Kind::delayed: return step_.delayed(states_[node.link], {node.delay, node.rows});
      case Node::Kind::reduce: return sum(of(a));
      case Node::Kind::operation: return derive_operation(id, node);
      case Node::Kind::matmul: {
        const Value own = has(c) ? fma(of(b), input_, of(c)) : of(b) * input_;
        if (!has(a)) return own;
        const Node& matrix = whole_.graph_.nodes()[b];
        return add_matmul(own, of(a), step_.parameter(matrix.source, matrix.rows, matrix.width));
      }
      default:
        return node.kind == Node::Kind::map && is_linear(node.function)
                   ? derive_linear(node)
                   : derive_by_slopes(id, node);
    }
  }

  Value derive_operation(int id, const Node& node) const {
    if (node.op->jvp == nullptr) {
      return add_operation(*node.op, node.geometry, node.dims(), {of(node.inputs[0])});
    }
    Tangents tangents{node.geometry};
    for (const Value& input : whole_.graph_.inputs_of(id)) {
      tangents.of.at(tangents.in.size()) = tangents_[input.id()];
      tangents.in.push_back(kept(input));
    }
    return node.op->jvp(tangents);
  }

  Value derive_linear(const Node& node) const {
    const auto [a, b, c] = node.inputs;
    if (node.function == NNRUN_SELECT) return select(kept(whole_.graph_.value(a)), of(b), of(c));
    if (has(a) && has(b)) return apply(node.function, {of(a), of(b)});
    const bool negates = node.function == NNRUN_NEGATE || (node.function != NNRUN_ADD && has(b));
    const Value only = of(has(a) ? a : b);
    return negates ? -only : only;
  }

  Value derive_by_slopes(int id, const Node& node) const {
    bool is_begun = has(node.inputs[2]);  // The addend of an fma
    Value total = of(node.inputs[2]);
    for (size_t place = 0; place < 2; ++place) {
      const std::optional<Value>& slope = whole_.slopes_[id][place];
      if (!slope) continue;
      const Value factor = kept(*slope), tangent = of(node.inputs[place]);
      total = is_begun ? fma(factor, tangent, total) : factor * tangent;
      is_begun = true;
    }
    return total;
  }

  const ForwardMode& whole_;
  const TimeLoops& values_;
  Graph& step_;
  Value input_, unit_;
  std::vector<State> states_;
  std::vector<std::optional<Value>> tangents_;
};

std::vector<Value> ForwardMode::by_weight(Program& program, const TimeLoops& values, Axis weight,
                                          Graph& step) const {
  const Operand input = program.local(inputs_.element_type(), steps_).along(Axis::m);
  program.set_label("input of a weight");
  program.gather({steps_, 1}, input, inputs_.along(Axis::k), input_count_,
                 input_numbers_.along(weight));
  return TangentPass(*this, values, step.view(input), step.view(unit_numbers_.along(weight))).run();
}

}  // namespace nnrun
