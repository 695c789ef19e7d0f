#include "optim/full_batch/descent.hpp"

#include <algorithm>
#include <cmath>

namespace nnrun::descent {
namespace {

class DescentSearch : public StepSearch {
 public:
  DescentSearch(const Descent& rule, Goals goals, Type type, int64_t weights)
      : rule_(rule), goals_(goals) {
    scalars.resize(memory + rule.memory_size());
    iteration_ = {type, weights, {}, {}, std::span(scalars).subspan(memory)};
  }

  void measure(std::span<const double> readings) override {
    scalars[slope] = readings[reading::next_slope];
    scalars[direction_square] = readings[reading::direction_square];
  }

  void begin(int64_t age) override {
    is_start_ = age == measuring;
    iteration_.start = {scalars[loss], scalars[slope], scalars[gradient_square],
                        scalars[direction_square]};
    iteration_.trials.clear();
    step_ = 0;
    is_over = false;
    if (!is_start_) return std::isfinite(scalars[loss]) ? go_on() : end(Outcome::stays);
    std::ranges::fill(scalars, 0);
    rule_.forget(iteration_.memory);
  }

  void write(std::span<double> controls) const override {
    controls[control::step] = step_;
    controls[control::moves] = moves_ ? 1 : 0;
    controls[control::is_start] = is_start_ ? 1 : 0;
    controls[control::loss] = scalars[loss];
    std::ranges::copy(iteration_.memory, controls.begin() + control::count);
  }

  void judge(std::span<const double> at) override {
    const bool is_finite =
        std::isfinite(at[reading::loss]) && std::isfinite(at[reading::gradient_square]);
    iteration_.trials.push_back({step_, is_finite ? at[reading::loss] : INFINITY,
                                 at[reading::slope], at[reading::gradient_square],
                                 at[reading::slope_change], at[reading::change_square],
                                 at[reading::change_on_gradient]});
    is_start_ ? end(Outcome::moves) : go_on();
  }

  double mean_loss() const override { return scalars[loss]; }

 private:
  enum Scalar { loss, slope, gradient_square, direction_square, memory };

  void go_on() {
    const std::optional<double> next = rule_.next_step(iteration_);
    if (!next) return end(rule_.accept(iteration_));
    step_ = *next;
  }

  void end(Outcome outcome) {
    is_over = true;
    moves_ = outcome == Outcome::moves;
    if (moves_) {
      scalars[loss] = iteration_.trials.back().loss;
      scalars[gradient_square] = iteration_.trials.back().gradient_square;
    }
    stop = goals_.reached(scalars[loss], std::sqrt(scalars[gradient_square]));
    if (stop.empty() && outcome == Outcome::is_stuck) stop = "min_step";
  }

  const Descent& rule_;
  Goals goals_;
  Iteration iteration_;
  double step_ = 0;
  bool is_start_ = false, moves_ = false;
};

}  // namespace

std::unique_ptr<StepSearch> make_search(const Descent& rule, Goals goals, Type type,
                                        int64_t weights) {
  return std::make_unique<DescentSearch>(rule, goals, type, weights);
}

}  // namespace nnrun::descent
