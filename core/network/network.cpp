#include "network/network.hpp"

#include <stdexcept>

namespace nnrun {

Network::Network(int64_t input_width, std::vector<Layer> layers)
    : input_width_(input_width), layers_(std::move(layers)) {
  int64_t inputs = input_width;
  for (size_t layer = 0; layer < layers_.size(); ++layer) {
    const int64_t size = layers_[layer].size;
    add_parameter({layer_name(layer) + ".weight", layer, false, inputs, size});
    add_parameter({layer_name(layer) + ".bias", layer, true, 1, size});
    inputs = size;
  }
}

void Network::add_parameter(Parameter parameter) {
  constexpr int64_t alignment = 16;
  if (parameter.columns > (max_weights - flat_size_) / parameter.rows) {
    throw std::length_error("the network would have more than 2^30 weights");
  }
  parameter.offset = flat_size_;
  flat_size_ += (parameter.count() + alignment - 1) / alignment * alignment;
  parameters_.push_back(std::move(parameter));
}

int64_t Network::parameter_count() const {
  int64_t count = 0;
  for (const Parameter& parameter : parameters_) count += parameter.count();
  return count;
}

std::string layer_name(size_t layer) { return "layer" + std::to_string(layer + 1); }

}  // namespace nnrun
