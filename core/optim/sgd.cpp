// Gradient descent with heavy-ball momentum, as torch.optim.SGD defines it.
#include "optim/optimizer.hpp"

namespace nnrun {
namespace {

class Sgd : public UpdateRule {
 public:
  explicit Sgd(const TrainSettings& train)
      : momentum_(*train.momentum), weight_decay_(*train.weight_decay) {}

  std::vector<std::string> moments() const override {
    if (momentum_ == 0) return {};
    return {"velocity"};
  }

  size_t scalar_count() const override { return 1; }

  void compute_scalars(int64_t /*step*/, double learning_rate,
                       std::span<double> out) const override {
    out[0] = -learning_rate;
  }

  void write(TensorUpdate update) const override {
    update.penalize(weight_decay_);
    if (momentum_ != 0) update.accumulate(update.moments[0], momentum_);
    const Operand direction = momentum_ == 0 ? update.gradient : update.moments[0];
    update.store(update.weights, NNRUN_FMA, {direction, update.scalars, update.weights});
  }

 private:
  double momentum_, weight_decay_;
};

}  // namespace

std::unique_ptr<UpdateRule> make_sgd(TrainSettings& train) {
  for (auto* setting : {&train.beta1, &train.beta2, &train.epsilon}) {
    setting->rule_out("only adam and adamw use it, and the optimizer is sgd");
  }
  return std::make_unique<Sgd>(train);
}

}  // namespace nnrun
