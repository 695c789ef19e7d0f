// Gradient descent with heavy-ball momentum, as torch.optim.SGD defines it.
#include "optim/update_rule.hpp"

namespace nnrun {

extern const UpdateRule sgd{
    .moments =
        [](UpdateTerms terms) {
          return std::vector<std::string>(terms.momentum ? 1 : 0, "velocity");
        },
    .scalar_count = 1,
    .compute_scalars = [](const UpdateSettings&, int64_t, double learning_rate,
                          std::span<double> out) { out[0] = -learning_rate; },
    .write =
        [](TensorUpdate update, UpdateTerms terms) {
          if (terms.weight_decay) update.penalize();
          if (terms.momentum)
            update.accumulate(update.moments[0],
                              update.hyperparameters.at(hyperparameter::momentum));
          const Operand direction = terms.momentum ? update.moments[0] : update.gradient;
          update.step(update.weights, update.scalars, direction);
        }};

}  // namespace nnrun
