#include "optimizer/optimizer.hpp"

namespace nnrun {

std::span<const Optimizer> all_optimizers() {
  static constexpr Optimizer table[] = {
      {"sgd", make_sgd},
      {"adam", make_adam},
      {"adamw", make_adamw},
  };
  return table;
}

}  // namespace nnrun
