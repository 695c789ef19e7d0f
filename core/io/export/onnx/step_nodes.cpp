#include "io/export/onnx/step_nodes.hpp"

#include "io/export/onnx/operations.hpp"

namespace nnrun::exporting {
namespace {

/// ONNX's operator for a function, where it has one.
const char* operator_of(uint32_t function) {
  switch (function) {
    case NNRUN_COPY: return "Identity";
    case NNRUN_NEGATE: return "Neg";
    case NNRUN_ABS: return "Abs";
    case NNRUN_SQRT: return "Sqrt";
    case NNRUN_EXP: return "Exp";
    case NNRUN_LOG: return "Log";
    case NNRUN_TANH: return "Tanh";
    case NNRUN_ADD: return "Add";
    case NNRUN_SUBTRACT: return "Sub";
    case NNRUN_MULTIPLY: return "Mul";
    case NNRUN_DIVIDE: return "Div";
    case NNRUN_MIN: return "Min";
    case NNRUN_MAX: return "Max";
    default: return nullptr;
  }
}

class StepTranslator {
 public:
  StepTranslator(OnnxGraph& graph, const Ensemble& ensemble, const Step& step,
                 const StepTensors& tensors, size_t rank)
      : graph_(graph),
        ensemble_(ensemble),
        step_(step),
        tensors_(tensors),
        rank_(rank),
        leading_{std::ssize(ensemble.members), static_cast<int64_t>(rank) - 1} {}

  /// For each node that is needed.
  std::vector<std::string> translate() && {
    for (int id = 0; const Node& node : step_.nodes()) {
      names_.push_back(step_.uses(id++) > 0 ? translated(node) : "");
    }
    for (const Step::Prediction& it : step_.predictions()) {
      if (!tensors_.are_sequences) names_[it.node] = shaped(it.node, std::nullopt);
    }
    return std::move(names_);
  }

 private:
  /// Whether a node's tensor ends in height x width x channels. Otherwise it has one axis for them.
  bool has_grid(const Node& node) const {
    const bool is_source = node.kind == Node::Kind::view && node.source.buffer != NNRUN_CONSTANT;
    return node.grid.area() > 1 || (is_source && tensors_.are_sequences);
  }

  /// The shape in which a node reads an input, unless that is a vector or a number.
  std::optional<Dims> grid_wanted(const Node& node, size_t place) const {
    if (node.kind == Node::Kind::operation) {
      const bool repeats_vector =
          node.op->code == Operator::Code::broadcast && node.geometry.from.positions() == 1;
      if (place == 0 && !repeats_vector && node.geometry.slices.empty()) return node.geometry.from;
    } else if (has_grid(node) && step_.nodes()[node.inputs.at(place)].width > 1) {
      return node.dims();
    }
    return std::nullopt;
  }

  std::string shaped(int id, const std::optional<Dims>& dims) {
    const Node& node = step_.nodes()[id];
    if (has_grid(node) == dims.has_value()) return names_[id];
    return reshaped(names_[id], node,
                    dims ? Integers{dims->grid.height, dims->grid.width, dims->channels}
                         : Integers{node.width});
  }

  std::string reshaped(const std::string& x, const Node& node, Integers shape) {
    const bool is_bare = node.kind == Node::Kind::parameter && leading_.members == 1;
    shape.insert(shape.begin(), is_bare ? 0 : leading_.count(node), 0);
    return graph_.add("Reshape", {x, graph_.integers(shape)});
  }

  std::string translated(const Node& node) {
    if (node.type != ensemble_.type || node.transposed) refuse_node(node, "ONNX");
    std::vector<std::string> in;
    for (const int input : node.inputs) {
      if (input != Node::none) in.push_back(shaped(input, grid_wanted(node, in.size())));
    }
    switch (node.kind) {
      case Node::Kind::view: return viewed(node);
      case Node::Kind::parameter: return weights(node);
      case Node::Kind::map: return mapped(node, in);
      case Node::Kind::operation: {
        const std::string y =
            add_operation(graph_, node, step_.nodes()[node.inputs[0]], in, leading_);
        return has_grid(node) ? y : reshaped(y, node, {node.width});
      }
      case Node::Kind::delayed:
        return graph_.columns(tensors_.memories[node.link], step_.memories()[node.link].size(),
                              step_.offset_of(node), node.width);
      case Node::Kind::reduce:
        return node.function == NNRUN_MAX ? graph_.add("ReduceMax", in, {{"axes", Integers{-1}}})
                                          : graph_.add("ReduceSum", {in[0], graph_.integers({-1})});
      case Node::Kind::matmul: {
        const std::string product = graph_.add("MatMul", {in[0], in[1]});
        return in.size() == 2 ? product : graph_.add("Add", {product, in[2]});
      }
      default: refuse_node(node, "ONNX");
    }
  }

  std::string viewed(const Node& node) {
    if (node.source.buffer == NNRUN_CONSTANT) return number(node.source.constant);
    const std::string& source = tensors_.sources.at(node.source.buffer);
    if (node.source.buffer != Step::measured) return source;
    return graph_.columns(source, ensemble_.network.output_width(), node.source.offset, node.width);
  }

  std::string weights(const Node& node) {
    Integers shape{node.rows, node.width};
    if (ensemble_.members.size() > 1) {
      shape.insert(shape.begin(), rank_ - 2, 1);
      shape.insert(shape.begin(), std::ssize(ensemble_.members));
    } else if (step_.tensor_of(node).is_bias()) {
      shape = {node.width};
    }
    std::vector<double> values;
    for (const std::vector<double>& member : ensemble_.members) {
      const auto first = member.begin() + node.source.offset;
      values.insert(values.end(), first, first + node.rows * node.width);
    }
    return graph_.reals(node.type, shape, values);
  }

  std::string mapped(const Node& node, const std::vector<std::string>& in) {
    if (const char* op = operator_of(node.function)) return graph_.add(op, in);
    switch (node.function) {
      case NNRUN_FMA: return graph_.add("Add", {graph_.add("Mul", {in[0], in[1]}), in[2]});
      case NNRUN_LOG1P: return graph_.add("Log", {graph_.add("Add", {in[0], number(1)})});
      case NNRUN_SIGMOID: return sigmoid_of(in[0]);
      case NNRUN_ERFC: return graph_.add("Sub", {number(1), erf_of(in[0])});
      case NNRUN_LESS: return graph_.cast(graph_.add("Less", in), node.type);
      case NNRUN_EQUAL: return graph_.cast(graph_.add("Equal", in), node.type);
      case NNRUN_SELECT:
        return graph_.add("Where", {graph_.add("Equal", {in[0], number(0)}), in[2], in[1]});
      default: refuse_node(node, "ONNX");
    }
  }

  /// ONNX Runtime 1.24 fuses x * Sigmoid(x) into an operator that it has only in f32.
  std::string sigmoid_of(const std::string& x) {
    if (ensemble_.type == Type::f32) return graph_.add("Sigmoid", {x});
    const std::string odds_against = graph_.add("Exp", {graph_.add("Neg", {x})});
    return graph_.add("Div", {number(1), graph_.add("Add", {odds_against, number(1)})});
  }

  /// ONNX Runtime has it only in f32.
  std::string erf_of(const std::string& x) {
    if (ensemble_.type == Type::f32) return graph_.add("Erf", {x});
    return graph_.cast(graph_.add("Erf", {graph_.cast(x, Type::f32)}), ensemble_.type);
  }

  std::string number(double value) { return graph_.real(ensemble_.type, value); }

  OnnxGraph& graph_;
  const Ensemble& ensemble_;
  const Step& step_;
  const StepTensors& tensors_;
  size_t rank_;
  LeadingAxes leading_;
  std::vector<std::string> names_;
};

}  // namespace

std::string add_step(OnnxGraph& graph, const Ensemble& ensemble, const Step& step,
                     StepTensors& tensors, size_t rank) {
  const std::vector<std::string> names =
      StepTranslator(graph, ensemble, step, tensors, rank).translate();
  for (size_t index = 0; const Step::Memory& memory : step.memories()) {
    std::string& past = tensors.memories[index++];
    const int64_t kept = memory.size() - memory.width;
    past = kept == 0 ? names[memory.node]
                     : graph.joined({graph.columns(past, memory.size(), memory.width, kept),
                                     names[memory.node]});
  }
  std::vector<std::string> predictions;
  for (const Step::Prediction& prediction : step.predictions())
    predictions.push_back(names[prediction.node]);
  return graph.joined(std::move(predictions));
}

}  // namespace nnrun::exporting
