#include "train/state_space_start.hpp"

#include <algorithm>

#include "dynamics/linear_model.hpp"
#include "nn/initial_weights.hpp"
#include "nn/state_space.hpp"
#include "nn/wiring.hpp"
#include "train/system_record.hpp"

namespace nnrun {
namespace {

using dynamics::Dense;

/// What a layer of the linear part weighs its sources by.
struct LinearPart {
  Dense of_state, of_inputs, bias, of_error;
};

void set_linear_part(const Network& network, const Layer& layer, const LinearPart& part,
                     std::span<const size_t> input_rows, std::vector<double>& weights) {
  for (const Parameter& tensor : network.parameters_of(&layer - network.layers().data())) {
    const std::span own = std::span(weights).subspan(tensor.offset, tensor.count());
    std::ranges::fill(own, 0);
    const std::string& source = layer.from[tensor.link].source;
    if (tensor.is_bias()) {
      std::ranges::copy(part.bias.values(), own.begin());
    } else if (source == chain_input) {
      for (size_t input = 0; const size_t row : input_rows)
        std::ranges::copy(part.of_inputs.row(input++), own.subspan(row * tensor.columns).begin());
    } else if (source == state_layer || source == output_layer) {
      std::ranges::copy((source == state_layer ? part.of_state : part.of_error).values(),
                        own.begin());
    }
  }
}

}  // namespace

std::vector<double> state_space_start(const Spec& spec) {
  const Network& network = *spec.network;
  const Layer &state = *network.find_layer(state_layer),
              &output = *network.find_layer(output_layer);
  const SystemRecord rows(*spec.data,
                          std::ranges::find(output.from, chain_input, &Link::source)->delays);
  const dynamics::LinearModel model =
      dynamics::identify(rows.record, state.size, state.time_scale, network.timing().warmup);

  std::vector<double> weights = initial_weights(network, spec.seed);
  const auto scale = static_cast<double>(state.time_scale);
  set_linear_part(network, state,
                  {model.f * scale, model.g * scale, model.state_bias * scale, model.k},
                  rows.weight_rows, weights);
  set_linear_part(network, output, {model.c, model.d, model.output_bias}, rows.weight_rows,
                  weights);
  return weights;
}

}  // namespace nnrun
