#pragma once

#include <optional>

#include "train/least_squares/damping.hpp"
#include "train/trainer.hpp"

namespace nnrun {

/// Levenberg-Marquardt (Hagan and Menhaj, 1994). An epoch is one iteration. Members try their steps
/// together; one that is done repeats its last trial, so the others' retries can't change it.
class LmTrainer : public Trainer {
 public:
  /// The plan and the workspace outlive it.
  LmTrainer(const Plan& plan, Workspace& workspace, bool is_bayesian);

  std::vector<EpochResult> run_epoch(int64_t epoch) override;
  int64_t steps_per_epoch() const override { return 1; }
  std::vector<std::string> state() const override { return {}; }
  std::span<double> scalars(int64_t member) override;
  void abandon(int64_t member) override { is_abandoned_[member] = true; }

 private:
  using Searches = std::vector<lm::DampingSearch>;

  /// Runs a routine under the searches' control.
  void run(const Routine& routine, const Searches& searches) const;

  const Plan& plan_;
  Workspace& workspace_;
  double sample_weight_;
  std::optional<lm::Problem> problem_;  ///< With Bayesian regularization
  Routine linearize_, try_step_, conclude_;
  std::vector<double> scalars_;
  std::vector<bool> is_abandoned_;
};

}  // namespace nnrun
