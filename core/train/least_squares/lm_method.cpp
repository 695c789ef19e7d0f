#include <fmt/format.h>

#include "report/facts.hpp"
#include "store/reals.hpp"
#include "train/full_batch/settings.hpp"
#include "train/least_squares/lm_programs.hpp"
#include "train/least_squares/lm_trainer.hpp"
#include "train/optimizers.hpp"

namespace nnrun {
namespace {

void require_squares(const TrainSettings& train, bool has_classes) {
  const std::string& name = *train.optimizer;
  if (has_classes) {
    train.optimizer.refuse(
        fmt::format("{} fits numbers by least squares; for classes use scg, lbfgs or adam", name));
  }
  if (*train.loss == "mse") return;
  train.loss.refuse(
      fmt::format("{} minimizes mse alone; for {} use scg, lbfgs or adam", name, *train.loss));
}

template <bool IsBayesian>
void settle_lm(Job& job) {
  const TrainSettings& train = job.train;
  settle_full_batch(job);
  require_squares(train, false);
  if (*train.mu_increase <= 1) train.mu_increase.refuse("must be above 1");
  if (*train.mu > *train.mu_max) {
    (train.mu.given() ? train.mu : train.mu_max)
        .refuse(fmt::format("mu ({}) is above mu_max ({})", *train.mu, *train.mu_max));
  }
  job.precision.choose(Precision::f64);
  if (IsBayesian) job.data.validation.choose({});
}

constexpr const char* lighter_optimizers =
    "Use lbfgs, scg or adam, whose memory grows only in step with the weights";

/// The most that the normal matrix, its partial sums, its factor and a slab take together.
uint64_t matrix_bytes(const Plan& plan) {
  constexpr double squares = 10, most_bytes = 1e19;
  const auto weights = static_cast<double>(plan.network.parameter_count());
  const double bytes = squares * weights * weights * static_cast<double>(size_of(plan.type()));
  return static_cast<uint64_t>(std::min(bytes, most_bytes));
}

void check_lm(const Plan& plan) {
  constexpr int64_t most_weights = 20'000;
  require_squares(plan.job.train, plan.data.schema.task == Task::classification);
  if (plan.network.parameter_count() <= most_weights) return;
  plan.job.train.optimizer.refuse(fmt::format(
      "{} would need about {} of memory for this network's {} weights, and takes at most {}. {}",
      *plan.job.train.optimizer, size_text(matrix_bytes(plan)), plan.network.parameter_count(),
      most_weights, lighter_optimizers));
}

template <bool IsBayesian>
std::vector<NamedProgram> lm_programs(const Plan& plan, Share share) {
  return {lm::linearizing_program(plan, share, IsBayesian), lm::trial_program(plan, share),
          lm::concluding_program(plan, share)};
}

template <bool IsBayesian>
std::unique_ptr<Trainer> make_lm(const Plan& plan, Workspace& workspace) {
  return std::make_unique<LmTrainer>(plan, workspace, IsBayesian);
}

}  // namespace

const Method lm_method{settle_lm<false>, check_lm, lm_programs<false>, make_lm<false>,
                       lighter_optimizers};
const Method lm_bayes_method{settle_lm<true>, check_lm, lm_programs<true>, make_lm<true>,
                             lighter_optimizers};

}  // namespace nnrun
