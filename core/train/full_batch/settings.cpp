#include "train/full_batch/settings.hpp"

#include <fmt/format.h>

namespace nnrun {
namespace {

void rule_out_keys(const Job& job, const std::vector<SettingBase*>& keys, const char* users) {
  for (SettingBase* key : keys) {
    key->rule_out(
        fmt::format("only {} use it, and the optimizer is {}", users, *job.train.optimizer));
  }
}

}  // namespace

std::vector<SettingBase*> minibatch_keys(Job& job) {
  TrainSettings& train = job.train;
  return {&train.learning_rate,   &train.momentum,      &train.weight_decay, &train.beta1,
          &train.beta2,           &train.epsilon,       &train.clip_norm,    &train.schedule,
          &train.schedule_epochs, &train.warmup_epochs, &train.decay,        &train.decay_every,
          &train.truncate,        &job.model.dropout};
}

std::vector<SettingBase*> damping_keys(Job& job) {
  return {&job.train.mu, &job.train.mu_decrease, &job.train.mu_increase, &job.train.mu_max};
}

std::vector<SettingBase*> target_keys(Job& job) {
  return {&job.train.goal, &job.train.min_gradient};
}

void settle_full_batch(Job& job) {
  rule_out_keys(job, minibatch_keys(job), "optimizers that step through batches, such as adam,");
  Setting<BatchSize>& batch = job.train.batch;
  if (batch->kind == BatchSize::Kind::rows) {
    batch.refuse(fmt::format("{} takes all rows in each step; write \"full\", or use adam",
                             *job.train.optimizer));
  }
  batch.value = {BatchSize::Kind::full};
  job.model.initial_weights.choose("nguyen_widrow");
}

void rule_out_damping(Job& job) { rule_out_keys(job, damping_keys(job), "lm and lm_bayes"); }

void rule_out_targets(Job& job) {
  rule_out_keys(job, target_keys(job), "optimizers that take all rows at once, such as lm,");
}

std::string reached_target(const TrainSettings& train, double loss, double gradient_norm) {
  if (loss <= *train.goal) return "goal";
  return gradient_norm <= *train.min_gradient ? "min_gradient" : "";
}

}  // namespace nnrun
