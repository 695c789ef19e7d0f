#include "config/optimizer_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include "base/facts.hpp"
#include "base/named.hpp"

namespace nnrun {
namespace {

/// The keys that only an optimizer that steps through batches can use, `train.batch` aside.
std::vector<SettingBase*> minibatch_keys(Job& job) {
  TrainSettings& train = job.train;
  return {&train.learning_rate,   &train.momentum,      &train.weight_decay, &train.beta1,
          &train.beta2,           &train.epsilon,       &train.clip_norm,    &train.schedule,
          &train.schedule_epochs, &train.warmup_epochs, &train.decay,        &train.decay_every,
          &train.truncate,        &job.model.dropout,   &train.fade,         &job.model.embedding};
}

std::vector<SettingBase*> damping_keys(Job& job) {
  return {&job.train.mu, &job.train.mu_decrease, &job.train.mu_increase, &job.train.mu_max};
}

std::vector<SettingBase*> target_keys(Job& job) {
  return {&job.train.goal, &job.train.min_gradient};
}

/// An iteration of lm costs the target values times the square of the weights.
constexpr int64_t most_weights_for_lm = 2500, most_values_for_lm = 50'000;

std::optional<OptimizerChoice> if_any_given(const std::vector<SettingBase*>& keys,
                                            const char* name) {
  const auto given = std::ranges::find_if(keys, &SettingBase::given);
  if (given == keys.end()) return std::nullopt;
  return OptimizerChoice{name, fmt::format("{} is given", (*given)->key)};
}

void rule_out_keys(const Job& job, const std::vector<SettingBase*>& keys, const char* users) {
  for (SettingBase* key : keys) {
    key->rule_out(
        fmt::format("only {} use it, and the optimizer is {}", users, *job.train.optimizer));
  }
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

void settle_damping(Job& job, bool is_bayesian) {
  const TrainSettings& train = job.train;
  require_squares(train, false);
  if (*train.mu_increase <= 1) train.mu_increase.refuse("must be above 1");
  if (*train.mu > *train.mu_max) {
    (train.mu.given() ? train.mu : train.mu_max)
        .refuse(fmt::format("mu ({}) is above mu_max ({})", *train.mu, *train.mu_max));
  }
  job.precision.choose(Precision::f64);
  if (!is_bayesian) return;
  job.data.validation.choose({});
  if (!train.freeze->empty()) train.freeze.refuse("lm_bayes weighs all weights together; use lm");
}

void settle_schedule(TrainSettings& train) {
  const Schedule::Kind& schedule = named_by(train.schedule, all_schedules());
  const std::string reason = fmt::format("the schedule \"{}\" has no use for it", schedule.name);
  if (!schedule.has_decay) {
    train.decay.rule_out(reason);
    train.decay_every.rule_out(reason);
  }
  train.schedule_epochs.choose(std::max<int64_t>(*train.epochs, 1));
  if (!schedule.has_end) {
    train.schedule_epochs.rule_out(reason);
  } else if (*train.warmup_epochs >= *train.schedule_epochs) {
    train.warmup_epochs.refuse(
        fmt::format("it leaves none of the schedule's {} epochs", *train.schedule_epochs));
  }
}

void settle_rule(TrainSettings& train, const Optimizer& optimizer) {
  if (optimizer.name == "adamw") train.weight_decay.choose(0.01);
  if (optimizer.rule->has_betas)
    return train.momentum.rule_out("only sgd uses it; its counterpart in Adam is train.beta1");
  for (auto* setting : {&train.beta1, &train.beta2, &train.epsilon}) {
    setting->rule_out(
        fmt::format("only adam and adamw use it, and the optimizer is {}", optimizer.name));
  }
}

}  // namespace

const Optimizer& settle_optimizer(Job& job) {
  const Optimizer& optimizer = named_by(job.train.optimizer, all_optimizers());
  job.train.optimizer.value = optimizer.name;
  optimizer.rule != nullptr ? settle_schedule(job.train) : settle_full_batch(job);
  optimizer.is_least_squares() ? settle_damping(job, optimizer.is_bayesian)
                               : rule_out_keys(job, damping_keys(job), "lm and lm_bayes");
  if (optimizer.rule == nullptr) return optimizer;
  rule_out_keys(job, target_keys(job), "optimizers that take all rows at once, such as lm,");
  settle_rule(job.train, optimizer);
  return optimizer;
}

void check_least_squares(const Job& job, const Network& network, Task task) {
  constexpr int64_t most_weights = 20'000;
  require_squares(job.train, task == Task::classification);
  if (network.parameter_count() <= most_weights) return;
  // The normal matrix, its partial sums, its factor and a slab.
  constexpr double squares = 10, most_bytes = 1e19;
  const auto weights = static_cast<double>(network.parameter_count());
  const double bytes =
      squares * weights * weights * static_cast<double>(element_size(*job.precision));
  job.train.optimizer.refuse(fmt::format(
      "{} would need about {} of memory for this network's {} weights, and takes at most {}. {}",
      *job.train.optimizer, size_text(static_cast<uint64_t>(std::min(bytes, most_bytes))),
      network.parameter_count(), most_weights, lighter_optimizers));
}

std::optional<OptimizerChoice> choose_optimizer_by_keys(Job& job) {
  if (*job.train.loss != "mse") return OptimizerChoice{"adam", "the loss is " + *job.train.loss};
  std::vector<SettingBase*> keys = minibatch_keys(job);
  if (job.train.batch->kind == BatchSize::Kind::rows) keys.push_back(&job.train.batch);
  return if_any_given(keys, "adam");
}

bool asks_for_least_squares(Job& job) {
  if (const Optimizer* named = find_named(all_optimizers(), *job.train.optimizer))
    return named->is_least_squares();
  return if_any_given(damping_keys(job), "lm") || if_any_given(target_keys(job), "lm");
}

OptimizerChoice choose_optimizer_by_data(Job& job, const Dataset& data, const Network& network) {
  if (data.schema.task == Task::classification) return {"adam", "the targets are classes"};
  for (const auto& keys : {damping_keys(job), target_keys(job)}) {
    if (const auto choice = if_any_given(keys, "lm")) return *choice;
  }
  if (job.start) return {"adam", "its small steps keep what model.start_from has learned"};
  if (job.is_forecast()) return {"adam", "its small steps keep what the linear fit has found"};
  // A filter works at every position, so few weights don't make a small fit.
  if (network.convolutions().depth > 0) return {"adam", "the network has convolutions"};
  const int64_t weights = network.parameter_count();
  const int64_t values = static_cast<int64_t>(data.train.rows) * network.output_width();
  if (weights > most_weights_for_lm) {
    return {"adam", fmt::format("{} weights are more than {}", weights, most_weights_for_lm)};
  }
  if (job.is_state_space()) return {"lm", "the model is a state-space model"};
  if (values > most_values_for_lm) {
    return {"adam", fmt::format("{} target values are more than {}", values, most_values_for_lm)};
  }
  if (*job.train.loss != "mse") return {"lbfgs", "the fit is small, and not by least squares"};
  if (job.data.has_few_rows && data.validation.rows == 0 && weights > values)
    return {"lm_bayes", "there are more weights than target values, and no rows to stop early by"};
  return {"lm", fmt::format("a least-squares fit of {} weights to {} target values is small",
                            weights, values)};
}

}  // namespace nnrun
