#include "config/resolve.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/facts.hpp"
#include "base/float_environment.hpp"
#include "base/named.hpp"
#include "config/data/dataset.hpp"
#include "config/network_choice.hpp"
#include "config/optimizer_keys.hpp"
#include "config/training_defaults.hpp"
#include "nn/initial_weights.hpp"
#include "train/sample_weights.hpp"

namespace nnrun {
namespace {

const Loss& settle_loss(TrainSettings& train, Task task) {
  const bool has_classes = task == Task::classification;
  if (has_classes) train.loss.choose("cross_entropy");
  const Loss& loss = named_by(train.loss, all_losses());
  if (loss.for_classes != has_classes) {
    train.loss.refuse(fmt::format("{} doesn't suit {}", loss.name,
                                  has_classes ? "classes; use cross_entropy" : "regression"));
  }
  if (loss.name != "huber") train.huber_delta.rule_out("only the loss \"huber\" uses it");
  return loss;
}

struct Start {
  std::string_view name;
  bool spreads_units;
};

const Start& start_of(const ModelSettings& model) {
  static constexpr Start table[] = {{"uniform", false}, {"nguyen_widrow", true}};
  return named_by<Start>(model.initial_weights, table);
}

void settle_start(ModelSettings& model, const Network& network) {
  if (std::ranges::any_of(network.layers(), suits_nguyen_widrow)) return;
  model.initial_weights.choose("uniform");
  if (!start_of(model).spreads_units) return;
  model.initial_weights.refuse(
      "it is for plain hidden dense layers of tanh with biases, and there is none");
}

/// Programs number the rows, and the places in padded batches, with i32.
void require_countable(const Dataset& data) {
  if (data.train.rows + data.validation.rows + data.test.rows > size_t{1} << 30) {
    throw InputError("the data has more than 2^30 rows");
  }
}

/// Refuses sample weights that lie wholly within the warm-up.
void check_warmup(const Setting<int64_t>& warmup, const Dataset& data) {
  for (const Split* split : {&data.train, &data.validation}) {
    if (split->sequences.empty() || total_sample_weight(*split, *warmup) > 0) continue;
    warmup.refuse(fmt::format("no {} sequence has a weight above 0 after its first {}",
                              split == &data.train ? "training" : "validation",
                              counted(*warmup, "step")));
  }
}

/// No error, since `resume` can add epochs.
void warn_of_loop_left_open(const TrainSettings& train, Diagnostics& diagnostics) {
  if (*train.open_epochs == 0 || *train.open_epochs < *train.epochs) return;
  diagnostics.warnings.push_back(fmt::format(
      "no epoch trains in closed loop: train.open_epochs ({}) counts among train.epochs ({})",
      *train.open_epochs, *train.epochs));
}

Spec::Hyperparameters hyperparameters_of(const Job& job) {
  const TrainSettings& it = job.train;
  return {
      .dropout = *job.model.dropout,
      .update = {*it.momentum, *it.beta1, *it.beta2, *it.epsilon, *it.weight_decay, *it.clip_norm},
      .schedule = {&named_by(it.schedule, all_schedules()), *it.learning_rate, *it.schedule_epochs,
                   *it.warmup_epochs, *it.decay, *it.decay_every},
      .damping = {*it.mu, *it.mu_decrease, *it.mu_increase, *it.mu_max},
      .goals = {*it.goal, *it.min_gradient},
      .epochs = *it.epochs,
      .patience = *it.patience};
}

}  // namespace

ResolvedJob resolve(Job job, const SourceReader& read) {
  const DefaultFloatEnvironment environment;
  TrainSettings& train = job.train;
  std::vector<std::string> automatic;
  const auto take = [&](const OptimizerChoice& choice) {
    train.optimizer.value = choice.name;
    automatic.push_back(fmt::format("the optimizer is {}, since {}", choice.name, choice.reason));
  };

  // Whatever needs no data is checked first, since reading can take long.
  named_by(train.loss, all_losses());
  if (const auto choice = choose_optimizer_by_keys(job); choice && *train.optimizer == "auto")
    take(*choice);
  const Optimizer* optimizer = *train.optimizer != "auto" ? &settle_optimizer(job) : nullptr;
  start_of(job.model);
  const TargetRanges target_ranges = settle_wiring(job);

  PreparedData prepared(job, read, target_ranges);
  const auto network = std::make_shared<const Network>(settle_network(job, prepared.outline()));
  if (optimizer == nullptr) {
    take(choose_optimizer_by_data(job, prepared.outline(), *network));
    optimizer = &settle_optimizer(job);
  }
  const auto data = std::make_shared<Dataset>(std::move(prepared).encode(job));
  const Loss& loss = settle_loss(train, data->schema.task);
  settle_start(job.model, *network);
  require_countable(*data);
  if (*job.model.warmup > 0) check_warmup(job.model.warmup, *data);
  if (optimizer->is_least_squares()) check_least_squares(job, *network, data->schema.task);

  Spec spec{.data = data,
            .network = network,
            .method = {&loss, *train.huber_delta, optimizer,
                       *job.precision == Precision::f32 ? Type::f32 : Type::f64,
                       *job.math == MathMode::fast, *train.shards, *train.truncate,
                       *train.feedback_mode, *train.open_epochs},
            .seed = *job.seed,
            .uses_nguyen_widrow = start_of(job.model).spreads_units};
  spec.batch = settle_length(train, spec, *optimizer);
  spec.hyperparameters = hyperparameters_of(job);
  warn_of_loop_left_open(train, data->diagnostics);
  return {std::move(job), std::move(spec), std::move(automatic)};
}

}  // namespace nnrun
