#include "nn/activation.hpp"

#include "nn/activations/gelu.hpp"
#include "nn/activations/leaky_relu.hpp"
#include "nn/activations/relu.hpp"
#include "nn/activations/softplus.hpp"

namespace nnrun {

std::span<const Activation> all_activations() {
  using enum Activation::Start;
  static constexpr Activation table[] = {
      {"linear", "purelin", [](Value x) { return x; }, glorot},
      {"tanh", "tansig", tanh, glorot, -1, true},
      {"sigmoid", "logsig", sigmoid, glorot, 0, true},
      {"relu", "poslin", activations::relu, he, 0},
      {"leaky_relu", "", activations::leaky_relu, he},
      {"softplus", "", activations::softplus, he, 0},
      {"gelu", "", activations::gelu, he, 0},
  };
  return table;
}

}  // namespace nnrun
