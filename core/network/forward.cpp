#include "network/forward.hpp"

namespace nnrun {
namespace {

Value drop_units(Value y, const Dropout& dropout, size_t layer) {
  Graph& graph = y.graph();
  const Value key = graph.view(dropout.keys.at(static_cast<int64_t>(layer)));
  const Value draw = apply(NNRUN_RANDOM, {key, dropout.row, graph.iota(y.width())});
  // Draws are uniform over the i32, so `rate` of them lie below this.
  const Value is_dropped = less(draw, dropout.rate * 0x1p32 - 0x1p31);
  const Value mask = convert(is_dropped, y.node().type);
  return select(mask, 0, y * (1 / (1 - dropout.rate)));
}

}  // namespace

Value forward(const Network& network, const Operand& weights, Value input,
              const std::optional<Dropout>& dropout) {
  Graph& graph = input.graph();
  std::vector<Value> tensors;
  for (const Parameter& parameter : network.parameters()) {
    graph.set_label(parameter.name);
    tensors.push_back(
        graph.parameter(weights.at(parameter.offset), parameter.rows, parameter.columns));
  }
  Value y = input;
  const std::vector<Layer>& layers = network.layers();
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    graph.set_label(layer_name(layer));
    y = layers[layer].activation->of(matmul(y, tensors[2 * layer]) + tensors[2 * layer + 1]);
    if (dropout && layer + 1 < layers.size()) y = drop_units(y, *dropout, layer);
  }
  return y;
}

Softmax softmax(Value scores) {
  const Value shifted = scores - largest(scores);
  const Value powers = exp(shifted);
  const Value total = sum(powers);
  return {shifted, total, powers / total};
}

}  // namespace nnrun
