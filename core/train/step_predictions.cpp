#include "train/step_predictions.hpp"

namespace nnrun {
namespace {

/// The output at the latest step that had a position.
Value latest(Value output, Value has_position) {
  Graph& graph = output.graph();
  graph.set_label("readout");
  const State state = graph.add_state(output.node().type, output.width());
  const Value held = select(has_position, output, graph.delayed(state));
  graph.define(state, held);
  return held;
}

Value running_mean(Value output, const Feed& feed, const Operand& read_count) {
  Graph& graph = output.graph();
  const Type type = output.node().type;
  graph.set_label("readout");
  const Value count = graph.view(read_count);
  const State state = graph.add_state(type, output.width());
  const Value before = graph.delayed(state);
  const Value total =
      before + select(feed.has_position.empty() ? count : feed.has_position.back(), output, 0);
  graph.define(state, total);
  return total / at_least(count, 1);
}

}  // namespace

std::vector<Value> step_predictions(const Ensemble& ensemble, const Operand& weights,
                                    const Feed& feed, const Operand& read_count) {
  std::vector<Value> predictions = forward(ensemble.network, weights, feed);
  for (Value& prediction : predictions) {
    if (ensemble.network.timing().readout == Readout::mean) {
      prediction = running_mean(prediction, feed, read_count);
    } else if (!feed.has_position.empty()) {
      prediction = latest(prediction, feed.has_position.back());
    }
    prediction.graph().set_label("softmax");
    if (ensemble.schema.task == Task::classification)
      prediction = softmax(prediction).probabilities;
  }
  return predictions;
}

}  // namespace nnrun
