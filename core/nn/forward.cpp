#include "nn/forward.hpp"

#include <map>

#include "nn/layer_gates.hpp"

namespace nnrun {
namespace {

class ForwardPass {
 public:
  ForwardPass(const Network& network, const Operand& weights, const Feed& feed)
      : network_(network),
        weights_(weights),
        feed_(feed),
        graph_((feed.taps.empty() ? feed.measured.at(0).targets : feed.taps.front()).graph()) {
    for (const InputTaps& taps : network.input_taps())
      input_taps_.emplace(taps, input_taps_.size());
    for (const Layer& layer : network.layers()) {
      if (network.longest_delay_of(layer) == 0) continue;
      pasts_.emplace(layer.name, graph_.add_state(weights.element_type(), layer.size));
    }
  }

  std::vector<Value> run() {
    std::vector<Value> outputs;
    const size_t depth = network_.convolutions().depth;
    if (depth > 0) {
      values_.emplace(network_.layers()[depth - 1].name,
                      feed_.features ? *feed_.features : convolved());
    }
    const size_t states_of_convolutions = graph_.states().size();
    for (size_t index = depth; const Layer& layer : std::span(network_.layers()).subspan(depth)) {
      graph_.set_label(layer.name);
      Value y = step(index);
      if (feed_.dropout && !layer.is_measured() &&
          (layer.embedding ? feed_.dropout->drops_embedding : layer.has_gates()))
        y = drop_units(y, *feed_.dropout, index);
      values_.emplace(layer.name, y);
      if (const auto past = pasts_.find(layer.name); past != pasts_.end()) {
        const Value seen =
            layer.is_measured() ? fed_back(y, layer, feed_.measured[outputs.size()]) : y;
        graph_.define(past->second, kept_finite(seen, layer));
      }
      if (layer.first_output) {
        const bool is_trained = !feed_.targets.empty() && activated_;
        outputs.push_back(is_trained ? layer.activation->unflattened(*activated_, y,
                                                                     feed_.targets[outputs.size()])
                                     : y);
      }
      ++index;
    }
    if (!feed_.has_position.empty()) hold_between_positions(states_of_convolutions);
    return outputs;
  }

 private:
  Value convolved() {
    const ConvStack& stack = network_.convolutions();
    Value y = reshape(feed_.taps.front(), network_.layers().front().reads);
    StepGrid grid;
    for (size_t index = 0; index < stack.depth; ++index) {
      const Layer& layer = network_.layers()[index];
      graph_.set_label(layer.name);
      const auto period = stack.is_along_steps() ? std::optional(grid.period) : std::nullopt;
      y = LayerScope(network_, index, weights_, y, period).apply_all();
      if (feed_.dropout) y = drop_units(y, *feed_.dropout, index);
      if (!feed_.has_position.empty()) y = select(feed_.has_position[index], y, 0);
      grid = grid.after(*layer.conv);
    }
    return flatten(y);
  }

  /// The cells move on only at the steps that the convolutions have left.
  void hold_between_positions(size_t first_state) {
    for (size_t index = first_state; index < graph_.states().size(); ++index) {
      const Value now = graph_.value(graph_.states()[index]);
      const State state{static_cast<int>(index), weights_.element_type(), now.width()};
      graph_.set_label(now.node().label);
      graph_.define(state, select(feed_.has_position.back(), now, graph_.delayed(state)));
    }
  }

  Value step(size_t index) {
    const Layer& layer = network_.layers()[index];
    if (layer.embedding)
      return LayerScope(network_, index, weights_, read(layer.from.front()).front()).apply_all();
    if (layer.window) {
      return windows_.try_emplace(layer.name, *layer.window, read(layer.from.front()).front())
          .first->second.values();
    }
    std::optional<State> own;
    if (layer.cell->is_recurrent) own = graph_.add_state(weights_.element_type(), layer.size);
    std::vector<std::vector<Value>> sources;
    sources.reserve(layer.from.size());
    const auto time_scale = static_cast<double>(layer.time_scale);
    for (const Link& link : layer.from) {
      sources.push_back(read(link));
      const Layer* source = network_.find_layer(link.source);
      if (time_scale <= 1 || source == nullptr || !source->feeds_back_error) continue;
      for (Value& error : sources.back()) error = error * time_scale;
    }
    LayerGates gates(network_, index, weights_, std::move(sources), own);
    const Value y = layer.cell->step(gates);
    activated_ = gates.activated();
    if (own) graph_.define(*own, kept_finite(y, layer));
    if (layer.restores_window) return windows_.at(network_.window_of(layer)->name).restore(y);
    if (time_scale == 0) return gates.finish(y);
    return fma(gates.finish(y), 1 / time_scale, graph_.delayed(pasts_.at(layer.name)));
  }

  std::vector<Value> read(const Link& link) {
    const Input* input = network_.find_input(link.source);
    std::vector<Value> runs;
    for (const TapRun run : runs_of(link, input == nullptr)) {
      if (input != nullptr) {
        runs.push_back(feed_.taps[input_taps_.at({input, run})]);
      } else {
        runs.push_back(run.oldest == 0 ? values_.at(link.source)
                                       : graph_.delayed(pasts_.at(link.source), run));
      }
    }
    return runs;
  }

  static Value fed_back(Value y, const Layer& layer, const Measured& measured) {
    if (layer.feeds_back_error) return select(measured.chosen, measured.targets - y, 0);
    return select(measured.chosen, measured.targets, y);
  }

  Value kept_finite(Value y, const Layer& layer) const {
    const bool is_bounded =
        layer.modules.empty() && (layer.activation == nullptr || layer.activation->is_bounded);
    return feed_.is_live && !is_bounded ? select(*feed_.is_live, y, 0) : y;
  }

  const Network& network_;
  Operand weights_;
  const Feed& feed_;
  Graph& graph_;
  std::map<InputTaps, size_t> input_taps_;  ///< Their places in the feed
  std::map<std::string, Value> values_;
  std::optional<Value> activated_;  ///< Of the latest layer
  std::map<std::string, NormalizedWindow> windows_;
  std::map<std::string, State> pasts_;  ///< Of the layers that are read with a delay
};

}  // namespace

Value drop_units(Value y, const Dropout& dropout, size_t layer) {
  Graph& graph = y.graph();
  const Value key = graph.view(dropout.keys.at(static_cast<int64_t>(layer)));
  const Value draw = apply(NNRUN_RANDOM, {key, dropout.row, graph.iota(y.width())});
  const Value is_dropped = less(draw, graph.view(dropout.threshold));
  const Value mask = convert(is_dropped, y.node().type);
  return select(mask, 0, y * graph.view(dropout.scale));
}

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
