#include "nn/loss.hpp"

#include "nn/losses/brier.hpp"
#include "nn/losses/cross_entropy.hpp"
#include "nn/losses/deviance.hpp"
#include "nn/losses/huber.hpp"

namespace nnrun {

Value Comparison::error() const {
  const Value difference = output - target;
  return has_gaps ? select(equal(target, target), difference, 0) : difference;
}

Value Comparison::one_hot() const {
  return convert(equal(output.graph().iota(output.width()), target), output.node().type);
}

Value Comparison::unless_missing(Value loss) const {
  return has_gaps ? select(convert(less(target, 0), loss.node().type), 0, loss) : loss;
}

std::span<const Loss> all_losses() {
  static constexpr Loss table[] = {
      {"mse", [](const Comparison& row) { return row.error() * row.error(); }, false,
       [](double output, double target, double) { return (output - target) * (output - target); }},
      {"mae", [](const Comparison& row) { return abs(row.error()); }, false,
       [](double output, double target, double) { return std::abs(output - target); }},
      {"huber", losses::huber, false, losses::huber_of_numbers},
      {"poisson", losses::poisson, false, losses::poisson_of_numbers, true},
      {"gamma", losses::gamma, false, losses::gamma_of_numbers, true},
      {"cross_entropy", losses::cross_entropy, true},
      {"brier", losses::brier, true},
  };
  return table;
}

}  // namespace nnrun
