#include "nn/forward.hpp"

#include <algorithm>
#include <map>

#include "nn/layer_gates.hpp"

namespace nnrun {
namespace {

Value drop_units(Value y, const Dropout& dropout, size_t layer) {
  Graph& graph = y.graph();
  const Value key = graph.view(dropout.keys.at(static_cast<int64_t>(layer)));
  const Value draw = apply(NNRUN_RANDOM, {key, dropout.row, graph.iota(y.width())});
  const Value is_dropped = less(draw, graph.view(dropout.threshold));
  const Value mask = convert(is_dropped, y.node().type);
  return select(mask, 0, y * graph.view(dropout.scale));
}

class ForwardPass {
 public:
  ForwardPass(const Network& network, const Operand& weights, const Feed& feed)
      : network_(network),
        weights_(weights),
        feed_(feed),
        graph_((feed.taps.empty() ? feed.measured.at(0).targets : feed.taps.front()).graph()),
        input_taps_(network.input_taps()) {
    for (const Layer& layer : network.layers()) {
      if (network.longest_delay_of(layer) == 0) continue;
      pasts_.emplace(layer.name, graph_.add_state(weights.element_type(), layer.size));
    }
  }

  std::vector<Value> run() {
    std::vector<Value> outputs;
    for (size_t index = 0; const Layer& layer : network_.layers()) {
      graph_.set_label(layer.name);
      Value y = step(index);
      if (feed_.dropout && !layer.first_output) y = drop_units(y, *feed_.dropout, index);
      values_.emplace(layer.name, y);
      if (const auto past = pasts_.find(layer.name); past != pasts_.end()) {
        const Value seen = layer.first_output ? fed_back(y, feed_.measured[outputs.size()]) : y;
        graph_.define(past->second, kept_finite(seen, layer));
      }
      if (layer.first_output) outputs.push_back(y);
      ++index;
    }
    return outputs;
  }

 private:
  Value step(size_t index) {
    const Layer& layer = network_.layers()[index];
    std::optional<State> own;
    if (layer.cell->is_recurrent) own = graph_.add_state(weights_.element_type(), layer.size);
    std::vector<std::vector<Value>> sources;
    sources.reserve(layer.from.size());
    for (const Link& link : layer.from) sources.push_back(read(link));
    LayerGates gates(network_, index, weights_, std::move(sources), own);
    const Value y = layer.cell->step(gates);
    if (own) graph_.define(*own, kept_finite(y, layer));
    return y;
  }

  std::vector<Value> read(const Link& link) {
    const Input* input = network_.find_input(link.source);
    std::vector<Value> runs;
    for (const TapRun run : runs_of(link, input == nullptr)) {
      if (input != nullptr) {
        const auto taps = std::ranges::find(input_taps_, InputTaps{input, run});
        runs.push_back(feed_.taps[taps - input_taps_.begin()]);
      } else {
        runs.push_back(run.oldest == 0 ? values_.at(link.source)
                                       : graph_.delayed(pasts_.at(link.source), run));
      }
    }
    return runs;
  }

  static Value fed_back(Value y, const Measured& measured) {
    return select(measured.chosen, measured.targets, y);
  }

  Value kept_finite(Value y, const Layer& layer) const {
    const bool is_bounded = layer.activation == nullptr || layer.activation->is_bounded;
    return feed_.is_live && !is_bounded ? select(*feed_.is_live, y, 0) : y;
  }

  const Network& network_;
  Operand weights_;
  const Feed& feed_;
  Graph& graph_;
  std::vector<InputTaps> input_taps_;
  std::map<std::string, Value> values_;
  std::map<std::string, State> pasts_;  ///< Of the layers that are read with a delay
};

}  // namespace

std::vector<Value> forward(const Network& network, const Operand& weights, const Feed& feed) {
  return ForwardPass(network, weights, feed).run();
}

Softmax softmax(Value scores) {
  const Value shifted = scores - largest(scores);
  const Value powers = exp(shifted);
  const Value total = sum(powers);
  return {shifted, total, powers / total};
}

}  // namespace nnrun
