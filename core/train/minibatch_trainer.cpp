#include "train/minibatch_trainer.hpp"

#include <algorithm>

#include "nn/random_key.hpp"
#include "optim/schedule.hpp"
#include "train/epoch_program.hpp"
#include "train/sample_weights.hpp"

namespace nnrun {

MinibatchTrainer::MinibatchTrainer(const Plan& plan, Workspace& workspace)
    : plan_(plan),
      workspace_(workspace),
      program_(epoch_program(plan, workspace.share())),
      executable_(workspace.prepare(program_)),
      sample_weight_(training_sample_weight(plan)),
      scalars_(workspace[array::scalars].size()) {
  workspace[array::is_real].write(std::vector(plan.examples(), 1.0));
  if (sample_weights_vary(plan))
    workspace[array::sample_weights].write(example_sample_weights(plan));
}

void MinibatchTrainer::compute_tables(int64_t epoch) {
  keys_.clear();
  for (const uint64_t seed : workspace_.seeds()) {
    keys_.push_back(random_key(seed, RandomUse::shuffle, epoch));
    for (size_t layer = 0; layer < plan_.network.layers().size(); ++layer) {
      keys_.push_back(random_key(seed, RandomUse::dropout, epoch, layer));
    }
  }
  const double rate = learning_rate(plan_.job.train, epoch);
  const int64_t steps = plan_.steps(), batch = plan_.batch(), width = scalars_per_step(plan_);
  const int64_t targets = std::ssize(plan_.data.schema.targets);
  for (int64_t step = 0; step < steps; ++step) {
    const std::span<double> own = std::span(scalars_).subspan(step * width, width);
    const int64_t rows = std::min(batch, plan_.examples() - step * batch);
    own[0] = 1 / static_cast<double>(rows * targets);
    plan_.rule->compute_scalars(epoch * steps + step + 1, rate, own.subspan(1));
  }
  tables_epoch_ = epoch;
}

void MinibatchTrainer::begin_epoch(int64_t epoch) {
  if (tables_epoch_ != epoch) compute_tables(epoch);
  workspace_[array::keys].memory.write(keys_);
  workspace_[array::scalars].write(scalars_);
  set_feedback_mode(plan_, workspace_, epoch);
  begun_epoch_ = epoch;
}

std::vector<EpochResult> MinibatchTrainer::results() const {
  std::vector<EpochResult> results = read_epoch_results(workspace_, plan_.type());
  for (EpochResult& result : results) result.loss /= sample_weight_;
  return results;
}

std::vector<EpochResult> MinibatchTrainer::run_slice(int64_t epoch, int64_t first, int64_t end) {
  if (begun_epoch_ != epoch) begin_epoch(epoch);
  run_steps(first, end);
  if (tables_epoch_ != epoch + 1) compute_tables(epoch + 1);  // While a GPU is still at work.
  return results();
}

}  // namespace nnrun
