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

Value Activation::unflattened(Value x, Value y, Value target) const {
  constexpr double margin = 1e-3;
  // A missing target is neither above nor below anything.
  const auto where = [&](Value holds, Value excess) {
    return select(convert(holds, x.node().type), excess, 0);
  };
  if (std::isfinite(flat_below))
    y = y - where(less(lowest.value_or(0) + margin, target), activations::relu(flat_below - x));
  if (std::isfinite(flat_above))
    y = y + where(less(target, 1 - margin), activations::relu(x - flat_above));
  return y;
}

std::span<const Activation> all_activations() {
  using enum Activation::Start;
  static constexpr Activation table[] = {
      {"linear", "purelin", [](Value x) { return x; }, glorot},
      {"tanh", "tansig", tanh, glorot, -1, true, -5, 5},
      {"sigmoid", "logsig", sigmoid, glorot, 0, true, -10, 10},
      {"relu", "poslin", activations::relu, he, 0, false, 0},
      {"leaky_relu", "", activations::leaky_relu, he},
      {"softplus", "", activations::softplus, he, 0, false, -10},
      {"gelu", "", activations::gelu, he, 0, false, 0},
      {"silu", "", activations::silu, he, 0, false, 0},
      {"mish", "", activations::mish, he, 0, false, 0},
      {"selu", "", activations::selu, glorot},
      {"exp", "", activations::exponential, glorot, {}, false, -10},
      {"softsign", "elliotsig", activations::softsign, glorot, -1, true},
      {"hardtanh", "satlins", activations::hardtanh, glorot, -1, true, -1, 1},
      {"satlin", "satlin", activations::satlin, glorot, 0, true, 0, 1},
      {"gaussian", "radbas", activations::gaussian, glorot, 0, true},
      {"triangular", "tribas", activations::triangular, glorot, 0, true},
  };
  return table;
}

}  // namespace nnrun
