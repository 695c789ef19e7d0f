#include "nn/activation.hpp"

#include "nn/activations/exponential.hpp"
#include "nn/activations/gelu.hpp"
#include "nn/activations/leaky_relu.hpp"
#include "nn/activations/mish.hpp"
#include "nn/activations/radial.hpp"
#include "nn/activations/relu.hpp"
#include "nn/activations/saturating.hpp"
#include "nn/activations/selu.hpp"
#include "nn/activations/silu.hpp"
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
      {"silu", "", activations::silu, he, 0},
      {"mish", "", activations::mish, he, 0},
      {"selu", "", activations::selu, glorot},
      {"exp", "", activations::exponential, glorot},
      {"softsign", "elliotsig", activations::softsign, glorot, -1, true},
      {"hardtanh", "satlins", activations::hardtanh, glorot, -1, true},
      {"satlin", "satlin", activations::satlin, glorot, 0, true},
      {"gaussian", "radbas", activations::gaussian, glorot, 0, true},
      {"triangular", "tribas", activations::triangular, glorot, 0, true},
  };
  return table;
}

}  // namespace nnrun
