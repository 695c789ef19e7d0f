// Resilient backpropagation (Riedmiller and Braun, 1993) in the form iRprop- of Igel and Huesken
// (2000), as torch.optim.Rprop defines it, with the constants of MATLAB's trainrp.
#include "optim/full_batch/descent.hpp"

namespace nnrun {
namespace {

class Rprop : public Descent {
 public:
  std::vector<std::string> arrays() const override { return {sizes_name}; }

  std::optional<double> next_step(const Iteration& iteration) const override {
    return iteration.trials.empty() ? std::optional(1.0) : std::nullopt;
  }

  Outcome accept(const Iteration& /*iteration*/) const override { return Outcome::moves; }

  void write_direction(const DirectionUpdate& turn) const override {
    const auto number = [&](double value) { return turn.number(value); };
    const auto is_less = [&](const Operand& a, const Operand& b) {
      return turn.map(NNRUN_LESS, {a, b});
    };
    const auto choose = [&](const Operand& condition, const Operand& a, const Operand& b) {
      return turn.map(NNRUN_SELECT, {condition, a, b});
    };
    const Operand zero = number(0);
    const Operand sizes =
        turn.names.named(sizes_name, zero.element_type(), turn.shape.n).along(Axis::n);
    const Operand downhill =
        turn.map(NNRUN_SUBTRACT, {is_less(turn.gradient, zero), is_less(zero, turn.gradient)});
    const Operand agreement =
        turn.map(NNRUN_MULTIPLY, {downhill, choose(turn.is_start, zero, turn.direction)});
    const Operand overshot = is_less(agreement, zero);

    const Operand factor =
        choose(overshot, number(decrease), choose(agreement, number(increase), number(1)));
    const Operand scaled =
        turn.map(NNRUN_MULTIPLY, {choose(turn.is_start, number(first_size), sizes), factor});
    turn.store(sizes, NNRUN_MIN,
               {turn.map(NNRUN_MAX, {scaled, number(least_size)}), number(most_size)});
    turn.store(turn.direction, NNRUN_SELECT,
               {overshot, zero, turn.map(NNRUN_MULTIPLY, {downhill, sizes})});
  }

 private:
  static constexpr const char* sizes_name = "step_sizes";
  static constexpr double first_size = 0.07, least_size = 1e-6, most_size = 50;
  static constexpr double increase = 1.2, decrease = 0.5;
};

}  // namespace

const Descent& rprop() {
  static const Rprop rule;
  return rule;
}

}  // namespace nnrun
