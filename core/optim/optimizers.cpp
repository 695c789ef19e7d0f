#include "optim/optimizers.hpp"

namespace nnrun {

extern const UpdateRule sgd, adam, adamw;
const Descent &rprop(), &scg(), &lbfgs();

std::span<const Optimizer> all_optimizers() {
  static const Optimizer table[] = {
      {.name = "sgd", .rule = &sgd},
      {.name = "adam", .rule = &adam},
      {.name = "adamw", .rule = &adamw},
      {.name = "rprop", .alias = "trainrp", .descent = &rprop()},
      {.name = "scg", .alias = "trainscg", .descent = &scg()},
      {.name = "lbfgs", .descent = &lbfgs()},
      {.name = "lm", .alias = "trainlm"},
      {.name = "lm_bayes", .alias = "trainbr", .is_bayesian = true},
  };
  return table;
}

}  // namespace nnrun
