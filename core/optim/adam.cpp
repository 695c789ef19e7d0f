// Adam (Kingma and Ba, 2015) and AdamW (Loshchilov and Hutter, 2019), as torch.optim defines them.
//
// The moments are kept without their factors 1 - beta. Those and the bias corrections go into the
// step's scalars, which saves three instructions for each weight.
#include <cmath>

#include "optim/optimizer.hpp"
#include "optim/power.hpp"

namespace nnrun {
namespace {

class Adam : public UpdateRule {
 public:
  Adam(const TrainSettings& train, double penalty, double shrinkage)
      : beta1_(*train.beta1),
        beta2_(*train.beta2),
        epsilon_(*train.epsilon),
        penalty_(penalty),
        shrinkage_(shrinkage) {}

  std::vector<std::string> moments() const override { return {"first_moment", "second_moment"}; }

  size_t scalar_count() const override { return scalar_end; }

  void compute_scalars(int64_t step, double learning_rate, std::span<double> out) const override {
    const double first = (1 - beta1_) / (1 - power(beta1_, step));
    const double root_of_second = std::sqrt((1 - beta2_) / (1 - power(beta2_, step)));
    out[step_size] = -learning_rate * first / root_of_second;
    out[guard] = epsilon_ / root_of_second;
    out[kept_share] = 1 - learning_rate * shrinkage_;
  }

  void write(TensorUpdate update) const override {
    const Operand first = update.moments[0];
    const Operand second = update.moments[1];
    update.penalize(penalty_);
    update.accumulate(first, beta1_);
    const Operand faded = update.map(NNRUN_MULTIPLY, {second, update.number(beta2_)});
    const Operand squares = update.map(NNRUN_FMA, {update.gradient, update.gradient, faded});
    update.store(second, NNRUN_MAX, {squares, update.number(update.tiny())});

    const Operand root = update.map(NNRUN_SQRT, {second});
    const Operand spread = update.map(NNRUN_ADD, {root, update.scalars.at(guard)});
    const Operand direction = update.map(NNRUN_DIVIDE, {first, spread});
    const Operand kept =
        shrinkage_ == 0
            ? update.weights
            : update.map(NNRUN_MULTIPLY, {update.weights, update.scalars.at(kept_share)});
    update.store(update.weights, NNRUN_FMA, {direction, update.scalars.at(step_size), kept});
  }

 private:
  enum Scalar { step_size, guard, kept_share, scalar_end };

  double beta1_, beta2_, epsilon_;
  double penalty_;    ///< Weight decay that goes through the gradient
  double shrinkage_;  ///< Weight decay that goes past it
};

constexpr std::string_view no_momentum = "only sgd uses it; its counterpart in Adam is train.beta1";

}  // namespace

std::unique_ptr<UpdateRule> make_adam(TrainSettings& train) {
  train.momentum.rule_out(no_momentum);
  return std::make_unique<Adam>(train, *train.weight_decay, 0);
}

std::unique_ptr<UpdateRule> make_adamw(TrainSettings& train) {
  train.momentum.rule_out(no_momentum);
  train.weight_decay.choose(0.01);
  return std::make_unique<Adam>(train, 0, *train.weight_decay);
}

}  // namespace nnrun
