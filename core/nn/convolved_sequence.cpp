#include "nn/convolved_sequence.hpp"

#include "base/error.hpp"
#include "nn/module.hpp"

namespace nnrun {
namespace {

/// Of a sequence in one layer. Programs count elements with i32.
constexpr int64_t most_in_a_sequence = INT32_MAX;

std::vector<RowGradient> gradients_from_seed(Value output) {
  const Value seed = output.graph().add(
      {.kind = Node::Kind::seed, .type = output.node().type, .width = output.width()});
  return differentiate(output, seed);
}

}  // namespace

Value has_position(StepGrid grid, int64_t count, Value last_step) {
  const Value steps = last_step.graph().iota(count) * static_cast<double>(grid.period);
  return less(steps + static_cast<double>(grid.first), last_step + 1);
}

Value convolve_sequence(const Network& network, const Operand& weights, Value inputs,
                        const std::optional<Value>& last_step,
                        const std::optional<Dropout>& dropout) {
  StepGrid grid;
  const auto ended = [&](Value x) {
    if (!last_step) return x;
    const Dims dims = x.dims();
    const Value exists = convert(has_position(grid, dims.positions(), *last_step), x.node().type);
    return select(broadcast(reshape(exists, {dims.grid}), dims), x, 0);
  };
  Value y = ended(inputs);
  for (size_t index = 0; index < network.convolutions().depth; ++index) {
    const Layer& layer = network.layers()[index];
    const int64_t padded = y.dims().positions() + layer.conv->window.span().width;
    if (padded * std::max(layer.size, layer.reads.channels) > most_in_a_sequence) {
      throw InputError(
          "{}: a sequence of {} steps is too long for its channels; cut it into shorter ones",
          layer.name, inputs.dims().positions());
    }
    y.graph().set_label(layer.name);
    y = LayerScope(network, index, weights, y).apply_all();
    if (dropout) y = drop_units(y, *dropout, index);
    grid = grid.after(*layer.conv);
    y = ended(y);
  }
  return y;
}

ConvolvedSequence::ConvolvedSequence(Program& program, Value output, bool trains)
    : output_(output),
      gradients_(trains ? gradients_from_seed(output) : std::vector<RowGradient>()),
      lowered_(program, {&output_, 1}, gradients_) {}

Value ConvolvedSequence::features(Graph& step) const {
  const int64_t channels = output_.dims().channels;
  return step.parameter(lowered_.operand(output_).along(Axis::n, 0).along(Axis::m, channels), 1,
                        channels);
}

std::vector<ConvolvedSequence::OwnGradient> ConvolvedSequence::write_backward(
    const Operand& deltas) {
  lowered_.resume(deltas.along(Axis::m, 0));
  std::vector<OwnGradient> own;
  own.reserve(gradients_.size());
  for (const RowGradient& gradient : gradients_) {
    const Operand first = lowered_.operand(gradient.delta).along(Axis::n, 0);
    own.push_back({gradient, {first, {1, gradient.parameter.width()}}});
  }
  return own;
}

}  // namespace nnrun
