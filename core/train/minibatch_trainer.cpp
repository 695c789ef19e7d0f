#include "train/minibatch_trainer.hpp"

#include <algorithm>

#include "ir/reals.hpp"
#include "nn/forward.hpp"
#include "nn/random_key.hpp"
#include "train/loading.hpp"
#include "train/programs/epoch_program.hpp"
#include "train/sample_weights.hpp"

namespace nnrun {

MinibatchTrainer::MinibatchTrainer(const Plan& plan, Workspace& workspace)
    : plan_(plan),
      workspace_(workspace),
      program_(epoch_program(plan, workspace.share())),
      executable_(workspace.prepare(program_)),
      scalars_(workspace[array::scalars].memory.bytes()) {
  if (plan.has_long_sequences()) long_sequences_.emplace(plan, workspace);
  for (int64_t index = 0; index < plan.size(); ++index) {
    const Spec& member = plan.members[index];
    if (index > 0 && !plan.has_folds()) continue;
    workspace[array::is_real].write(std::vector(member.examples(), 1.0),
                                    index * plan.steps * plan.batch);
    if (plan.sample_weights_vary)
      workspace[array::sample_weights].write(minibatch_sample_weights(member),
                                             index * plan.examples);
  }
}

void MinibatchTrainer::compute_tables(int64_t epoch) {
  keys_.clear();
  hyperparameters_.clear();
  for (const Spec& member : plan_.members) {
    const Spec::Hyperparameters now = member.hyperparameters.in_epoch(epoch);
    const UpdateSettings& it = now.update;
    hyperparameters_.insert(
        hyperparameters_.end(),
        {it.momentum, it.beta1, it.beta2, it.weight_decay, it.clip_norm, 1 / (1 - now.dropout)});
    keys_.push_back(random_key(member.seed, RandomUse::shuffle, epoch));
    keys_.push_back(Dropout::threshold_for(now.dropout));
    for (size_t layer = 0; layer < plan_.network.layers().size(); ++layer) {
      keys_.push_back(random_key(member.seed, RandomUse::dropout, epoch, layer));
    }
  }
  const int64_t steps = plan_.steps, width = scalars_per_step(plan_);
  const size_t bytes = scalars_.size() / plan_.size();
  std::vector<double> all(steps * width);
  for (int64_t index = 0; index < plan_.size(); ++index) {
    const Spec &member = plan_.members[index], &last = plan_.members[index - (index > 0 ? 1 : 0)];
    std::byte* const out = &scalars_[index * bytes];
    // For an ensemble of seeds they are computed once.
    if (index > 0 && member.data == last.data && member.hyperparameters == last.hyperparameters) {
      std::copy_n(out - bytes, bytes, out);
      continue;
    }
    const Spec::Hyperparameters now = member.hyperparameters.in_epoch(epoch);
    double rate = now.schedule.rate_in(epoch);
    const int64_t examples = member.examples(), targets = std::ssize(member.data->schema.targets);
    for (int64_t step = 0; step < steps; ++step) {
      const std::span<double> own(all.data() + step * width, width);
      own[0] =
          1 / static_cast<double>(std::min(plan_.batch, examples - step * plan_.batch) * targets);
      if (now.schedule.kind->is_smooth)
        rate = now.schedule.rate_in(epoch,
                                    (static_cast<double>(step) + 0.5) / static_cast<double>(steps));
      plan_.optimizer->rule->compute_scalars(now.update, epoch * steps + step + 1, rate,
                                             own.subspan(1));
    }
    encode_reals(plan_.type, all, out);
  }
  tables_epoch_ = epoch;
}

void MinibatchTrainer::begin_epoch(int64_t epoch) {
  if (tables_epoch_ != epoch) compute_tables(epoch);
  if (hyperparameters_ != sent_hyperparameters_)
    workspace_[array::hyperparameters].write(sent_hyperparameters_ = hyperparameters_);
  workspace_[array::keys].memory.write(keys_);
  workspace_[array::scalars].memory.write_bytes(scalars_);
  set_feedback_mode(plan_, workspace_, epoch);
  if (long_sequences_) long_sequences_->begin_epoch(epoch);
  begun_epoch_ = epoch;
}

std::vector<EpochResult> MinibatchTrainer::results() const {
  std::vector<EpochResult> results = read_epoch_results(workspace_, plan_.type);
  for (size_t index = 0; EpochResult & result : results)
    result.loss /= plan_.fold_of(plan_.members[index++]).sample_weight;
  return results;
}

std::vector<EpochResult> MinibatchTrainer::run_slice(int64_t epoch, int64_t first, int64_t end) {
  if (begun_epoch_ != epoch) begin_epoch(epoch);
  run_steps(first, end);
  if (tables_epoch_ != epoch + 1) compute_tables(epoch + 1);  // While a GPU is still at work.
  return results();
}

}  // namespace nnrun
