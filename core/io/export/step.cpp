#include "io/export/step.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "graph/node_writer.hpp"
#include "ir/catalog.hpp"
#include "nn/convolved_sequence.hpp"
#include "nn/module.hpp"
#include "train/step_predictions.hpp"

namespace nnrun::exporting {
namespace {

Operand source_operand(int32_t source, Type type) {
  return Operand({.buffer = source, .type = static_cast<uint32_t>(type)});
}

Feed feed_of(const Ensemble& ensemble, Step::Part part, Graph& graph) {
  const Network& network = ensemble.network;
  Feed feed;
  for (int32_t source = Step::first_tap; const auto& [input, run] : network.input_taps()) {
    feed.taps.push_back(
        graph.view(source_operand(source++, ensemble.type), input->width * run.count));
  }
  const ConvStack& stack = network.convolutions();
  if (part == Step::Part::rest) {
    feed.features = graph.view(source_operand(Step::features, ensemble.type),
                               network.layers()[stack.depth - 1].size);
  } else if (!stack.steps.has_every_step()) {
    for (int64_t layer = 0; std::cmp_less(layer, stack.depth); ++layer) {
      feed.has_position.push_back(
          graph.view(source_operand(Step::positions, ensemble.type).at(layer)));
    }
  }
  if (!network.has_feedback()) return feed;
  const Operand measured = source_operand(Step::measured, ensemble.type);
  for (const Layer* layer : network.outputs()) {
    const Value targets = graph.view(measured.at(layer->first_output.value_or(0)), layer->size);
    feed.measured.push_back({equal(targets, targets), targets});
  }
  return feed;
}

/// For a sequence so long that each layer has several positions.
Value convolutions_of(const Ensemble& ensemble, Graph& graph) {
  const StepGrid& grid = ensemble.network.convolutions().steps;
  const Dims dims{{1, grid.first + grid.period + 1}, ensemble.network.input_width()};
  const Value inputs = graph.view(source_operand(Step::first_tap, ensemble.type), dims.size());
  return convolve_sequence(ensemble.network, source_operand(Step::weights, ensemble.type),
                           reshape(inputs, dims));
}

}  // namespace

void Step::add_predictions(const Ensemble& ensemble, Part part, Graph& graph) {
  if (part == Part::convolutions) {
    const int output = convolutions_of(ensemble, graph).id();
    return predictions_.push_back({origin_of(graph.nodes(), output), 0});
  }
  const std::vector<Value> outputs =
      step_predictions(ensemble, source_operand(weights, ensemble.type),
                       feed_of(ensemble, part, graph), source_operand(read_count, ensemble.type));
  for (size_t output = 0; const Layer* layer : network_.outputs()) {
    predictions_.push_back(
        {origin_of(graph.nodes(), outputs[output++].id()), layer->first_output.value_or(0)});
  }
  std::ranges::sort(predictions_, {}, &Prediction::first);
}

Step::Step(const Ensemble& ensemble, Part part) : network_(ensemble.network) {
  Graph graph;
  add_predictions(ensemble, part, graph);
  nodes_ = graph.nodes();
  for (Node& node : nodes_) {
    node.derivative = nullptr;  // It points into the graph.
    for (int& input : node.inputs) {
      if (input == Node::none) continue;
      input = origin_of(nodes_, input);
      node.learns |= nodes_[input].learns;
    }
  }
  find_memories(graph.states());
  count_uses();
}

void Step::find_memories(const std::vector<int>& states) {
  std::map<int, int> memory_of_state;
  for (Node& node : nodes_) {
    if (node.kind != Node::Kind::delayed) continue;
    const auto [place, is_new] = memory_of_state.emplace(node.link, memories_.size());
    if (is_new) memories_.push_back({origin_of(nodes_, states[node.link]), node.width / node.rows});
    node.link = place->second;
    memories_[node.link].depth = std::max(memories_[node.link].depth, node.delay);
  }
}

void Step::count_uses() {
  uses_.resize(nodes_.size());
  for (const Prediction& prediction : predictions_) ++uses_[prediction.node];
  for (const Memory& memory : memories_) ++uses_[memory.node];
  for (size_t id = nodes_.size(); id-- > 0;) {
    for (const int input : nodes_[id].inputs) {
      if (input != Node::none && uses_[id] > 0) ++uses_[input];
    }
  }
}

int64_t Step::offset_of(const Node& delayed) const {
  const Memory& memory = memories_[delayed.link];
  return (memory.depth - delayed.delay) * memory.width;
}

const Parameter& Step::tensor_of(const Node& parameter) const {
  return network_.parameter_at(parameter.source.offset);
}

void refuse_node(const Node& node, std::string_view format) {
  throw InputError("{} needs {}, which has no form in {}", node.label,
                   node.kind == Node::Kind::map ? function_info(node.function).name : "an index",
                   format);
}

}  // namespace nnrun::exporting
