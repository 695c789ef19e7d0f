#include "network/initial_weights.hpp"

#include <cmath>

#include "network/random_key.hpp"

namespace nnrun {
namespace {

double bound_of(const Network& network, const Parameter& parameter) {
  const std::vector<Layer>& layers = network.layers();
  const size_t layer = parameter.layer;
  const auto inputs =
      static_cast<double>(layer == 0 ? network.input_width() : layers[layer - 1].size);
  // Without biases, every unit of a layer with few inputs would bend at the same place.
  if (parameter.is_bias) return layer + 1 == layers.size() ? 0 : 1 / std::sqrt(inputs);
  if (layers[layer].activation->start == Activation::Start::he) return std::sqrt(6 / inputs);
  return std::sqrt(6 / (inputs + static_cast<double>(parameter.columns)));
}

}  // namespace

std::vector<double> initial_weights(const Network& network, uint64_t seed) {
  std::vector<double> weights(network.flat_size());
  for (size_t tensor = 0; const Parameter& parameter : network.parameters()) {
    const int32_t key = random_key(seed, RandomUse::initial_weights, 0, tensor++);
    const double bound = bound_of(network, parameter);
    if (bound == 0) continue;
    for (int64_t index = 0; index < parameter.count(); ++index) {
      const int32_t draw = nnrun_random(key, static_cast<int32_t>(index), 0);
      weights[parameter.offset + index] = (draw + 0.5) * 0x1p-31 * bound;
    }
  }
  return weights;
}

}  // namespace nnrun
