#include "nn/state_space.hpp"

#include "nn/wiring.hpp"

namespace nnrun {

std::vector<Layer> state_space_layers(const StateSpaceShape& shape, std::vector<Layer> hidden) {
  std::vector<Link> now{{chain_input, shape.delays}, {state_layer}};
  for (size_t index = 0; index < hidden.size(); ++index) {
    hidden[index].name = layer_name(index);
    hidden[index].from = index == 0 ? now : std::vector<Link>{{hidden[index - 1].name}};
  }
  if (!hidden.empty()) now.push_back({hidden.back().name});

  const Activation* linear = &all_activations().front();
  Layer state{.size = shape.states,
              .activation = linear,
              .name = state_layer,
              .from = now,
              .time_scale = shape.time_scale};
  state.from.push_back({output_layer});
  for (Link& link : state.from) {
    for (int64_t& delay : link.delays) ++delay;
  }
  hidden.push_back(std::move(state));
  hidden.push_back({.size = shape.outputs,
                    .activation = linear,
                    .name = output_layer,
                    .from = now,
                    .first_output = 0,
                    .feeds_back_error = true});
  return hidden;
}

}  // namespace nnrun
