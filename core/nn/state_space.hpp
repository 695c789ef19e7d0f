#pragma once

#include <vector>

#include "nn/network.hpp"

// A state-space model, with T its time scale, h the hidden layers, and e the last output's error
// where it was measured:
//
//     y = C x + D u + d + V h(x, u)
//     next x = x + (A x + B u + b + W h(x, u)) / T + K e
namespace nnrun {

inline constexpr const char* state_layer = "state";
inline constexpr const char* output_layer = "output";

struct StateSpaceShape {
  int64_t states = 0, outputs = 0, time_scale = 1;
  std::vector<int64_t> delays;  ///< At which it reads the inputs
};

/// `hidden` are dense layers, which it names and connects.
std::vector<Layer> state_space_layers(const StateSpaceShape& shape, std::vector<Layer> hidden);

inline bool is_state_space(const Network& network) {
  const Layer* state = network.find_layer(state_layer);
  return state != nullptr && state->time_scale > 0;
}

}  // namespace nnrun
