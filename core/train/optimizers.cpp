#include "train/optimizers.hpp"

#include "train/plan.hpp"

namespace nnrun {

std::span<const Optimizer> all_optimizers() {
  static constexpr Optimizer table[] = {
      {"sgd", "", &minibatch_method, make_sgd},
      {"adam", "", &minibatch_method, make_adam},
      {"adamw", "", &minibatch_method, make_adamw},
      {"rprop", "trainrp", &rprop_method},
      {"scg", "trainscg", &scg_method},
      {"lbfgs", "", &lbfgs_method},
      {"lm", "trainlm", &lm_method},
      {"lm_bayes", "trainbr", &lm_bayes_method},
  };
  return table;
}

std::unique_ptr<Trainer> make_trainer(const Plan& plan, Workspace& workspace) {
  return plan.optimizer->method->make(plan, workspace);
}

}  // namespace nnrun
