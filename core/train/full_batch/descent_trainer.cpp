#include <algorithm>
#include <cmath>

#include "train/epoch_program.hpp"
#include "train/full_batch/descent_method.hpp"

namespace nnrun {
namespace {

/// Takes all members through the same runs of the two programs. One that needs fewer trials than
/// another repeats its last, which gives the same bits again.
class DescentTrainer : public Trainer {
 public:
  DescentTrainer(const Plan& plan, Workspace& workspace, const Descent& rule)
      : plan_(plan),
        workspace_(workspace),
        rule_(rule),
        trial_(workspace.prepare(descent::trial_program(plan, rule, workspace.share()))),
        turn_(workspace.prepare(descent::turn_program(plan, rule, workspace.share()))),
        members_(workspace.members(),
                 {.scalars = std::vector<double>(memory + rule.memory_size())}) {}

  std::vector<EpochResult> run_epoch(int64_t epoch) override {
    set_feedback_mode(plan_, workspace_, epoch);
    if (epoch == 0 || plan_.is_open_in(epoch) != plan_.is_open_in(epoch - 1)) start();
    for (Member& member : members_) member.iteration = iteration_of(member);
    while (choose_steps()) run_trial();
    for (Member& member : members_) {
      member.outcome = member.can_go_on() ? rule_.conclude(member.iteration) : Outcome::stays;
    }
    run_turn(false);

    std::vector<EpochResult> results = read_epoch_results(workspace_, plan_.type());
    // What holds in an open loop says nothing about the closed one that is to follow.
    if (plan_.is_open_in(epoch) && !plan_.is_open_in(INT64_MAX)) return results;
    for (size_t index = 0; const Member& member : members_) results[index++].stop = stop_of(member);
    return results;
  }

  int64_t steps_per_epoch() const override { return 1; }

  std::vector<std::string> state() const override {
    std::vector<std::string> names = rule_.arrays();
    names.insert(names.end(), {descent::gradient, descent::direction});
    return names;
  }

  std::span<double> scalars(int64_t member) override { return members_[member].scalars; }
  void abandon(int64_t member) override { members_[member].is_abandoned = true; }

 private:
  enum Scalar { loss, slope, gradient_square, direction_square, memory };

  struct Member {
    std::vector<double> scalars;
    bool is_abandoned = false;
    // These last for one epoch.
    Iteration iteration;
    bool has_new_step = false;
    double step = 0;
    Outcome outcome = Outcome::stays;

    bool can_go_on() const { return !is_abandoned && std::isfinite(scalars[loss]); }
  };

  Iteration iteration_of(Member& member) const {
    const std::span<double> own = member.scalars;
    return {plan_.type(),
            plan_.network.parameter_count(),
            {own[loss], own[slope], own[gradient_square], own[direction_square]},
            {},
            own.subspan(memory)};
  }

  /// A trial of step 0 measures the weights as they are.
  void start() {
    for (Member& member : members_) {
      member.iteration = iteration_of(member);
      std::ranges::fill(member.scalars, 0);
      rule_.forget(member.iteration.memory);
      member.step = 0;
      member.has_new_step = true;
      member.outcome = Outcome::moves;
    }
    run_trial();
    run_turn(true);
  }

  bool choose_steps() {
    for (Member& member : members_) {
      const auto step = member.can_go_on() ? rule_.next_step(member.iteration) : std::nullopt;
      member.has_new_step = step.has_value();
      const std::vector<Trial>& trials = member.iteration.trials;
      member.step = step.value_or(trials.empty() ? 0 : trials.back().step);
    }
    return std::ranges::any_of(members_, &Member::has_new_step);
  }

  void send_orders(bool is_start) const {
    std::vector<double> orders;
    for (const Member& member : members_) {
      const bool moves = member.outcome == Outcome::moves;
      orders.insert(orders.end(),
                    {member.step, moves ? 1.0 : 0.0, is_start ? 1.0 : 0.0, member.scalars[loss]});
      orders.insert(orders.end(), member.scalars.begin() + memory, member.scalars.end());
    }
    workspace_[descent::orders].write(orders);
  }

  void run_trial() {
    namespace at = descent::trial;
    send_orders(false);
    trial_.run();
    const std::vector<double> measures = workspace_[descent::trial_measures].read();
    for (size_t index = 0; Member & member : members_) {
      const double* own = &measures[at::count * index++];
      if (!member.has_new_step) continue;
      const bool is_finite =
          std::isfinite(own[at::loss]) && std::isfinite(own[at::gradient_square]);
      member.iteration.trials.push_back({member.step, is_finite ? own[at::loss] : INFINITY,
                                         own[at::slope], own[at::gradient_square],
                                         own[at::slope_change], own[at::change_square],
                                         own[at::change_on_gradient]});
    }
  }

  void run_turn(bool is_start) {
    namespace at = descent::turn;
    for (Member& member : members_) {
      if (member.outcome != Outcome::moves) continue;
      member.scalars[loss] = member.iteration.trials.back().loss;
      member.scalars[gradient_square] = member.iteration.trials.back().gradient_square;
    }
    send_orders(is_start);
    turn_.run();
    const std::vector<double> measures = workspace_[descent::turn_measures].read();
    for (size_t index = 0; Member & member : members_) {
      const double* own = &measures[at::count * index++];
      member.scalars[slope] = own[at::slope];
      member.scalars[direction_square] = own[at::direction_square];
    }
  }

  std::string stop_of(const Member& member) const {
    const std::string target = reached_target(plan_.job.train, member.scalars[loss],
                                              std::sqrt(member.scalars[gradient_square]));
    return target.empty() && member.outcome == Outcome::is_stuck ? "min_step" : target;
  }

  const Plan& plan_;
  Workspace& workspace_;
  const Descent& rule_;
  Routine trial_, turn_;
  std::vector<Member> members_;
};

}  // namespace

std::unique_ptr<Trainer> make_descent_trainer(const Plan& plan, Workspace& workspace,
                                              const Descent& rule) {
  return std::make_unique<DescentTrainer>(plan, workspace, rule);
}

}  // namespace nnrun
