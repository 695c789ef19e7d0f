#include "config/resolve.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/facts.hpp"
#include "base/float_environment.hpp"
#include "base/named.hpp"
#include "config/data/dataset.hpp"
#include "config/long_tails.hpp"
#include "config/network_choice.hpp"
#include "config/optimizer_keys.hpp"
#include "config/search_keys.hpp"
#include "config/start_model.hpp"
#include "config/training_defaults.hpp"
#include "data/dataset_views.hpp"
#include "nn/initial_weights.hpp"
#include "train/growth.hpp"
#include "train/sample_weights.hpp"

namespace nnrun {
namespace {

/// Returns what the plan says of it.
std::string take_optimizer(TrainSettings& train, const OptimizerChoice& choice) {
  train.optimizer.value = choice.name;
  return fmt::format("the optimizer is {}, since {}", choice.name, choice.reason);
}

bool ends_in(std::string_view activation, const Network& network) {
  return std::ranges::all_of(network.outputs(), [&](const Layer* it) {
    return it->activation != nullptr && it->activation->name == activation;
  });
}

std::optional<PositiveUnit> positive_unit_of(const Job& job, const Network& network) {
  if (ends_in("exp", network)) return PositiveUnit::mean;
  if (ends_in("sigmoid", network) && named_by(job.train.loss, all_losses()).needs_positive_outputs)
    return PositiveUnit::maximum;
  return std::nullopt;
}

/// A deviance stays steep where its activation is flat, and a mean over the steps has no one input.
bool may_have_dead_outputs(const Network& network, const Loss& loss) {
  const auto can_be_flat = [](const Layer* it) {
    return it->activation != nullptr && std::isfinite(it->activation->flat_below);
  };
  return !loss.needs_positive_outputs && network.timing().readout != Readout::mean &&
         std::ranges::any_of(network.outputs(), can_be_flat);
}

const Loss& checked_loss(const Setting<std::string>& key, Task task, const Network& network) {
  const bool has_classes = task == Task::classification;
  const Loss& loss = named_by(key, all_losses());
  if (loss.for_classes != has_classes) {
    key.refuse(fmt::format("{} doesn't suit {}", loss.name,
                           has_classes ? "classes; use cross_entropy" : "regression"));
  }
  if (loss.needs_positive_outputs && !ends_in("exp", network) && !ends_in("sigmoid", network))
    key.refuse(fmt::format("{} needs the output activation \"exp\" or \"sigmoid\"", loss.name));
  return loss;
}

void require_no_negative_target(const Job& job, const Dataset& data) {
  const std::vector<double>& measured = data.train.measured;
  const auto first = std::ranges::find_if(measured, [](double it) { return it < 0; });
  if (first == measured.end()) return;
  const std::vector<TargetColumn>& targets = data.schema.targets;
  (job.train.loss.given() ? job.train.loss : job.model.output_activation)
      .refuse(fmt::format("its predictions are positive, but the target {} is {} in a training row",
                          in_quotes(targets[(first - measured.begin()) % targets.size()].name),
                          *first));
}

struct Start {
  std::string_view name;
  StartRule rule;
};

const Start& start_of(const ModelSettings& model) {
  static constexpr Start table[] = {{"uniform", StartRule::uniform},
                                    {"nguyen_widrow", StartRule::nguyen_widrow},
                                    {"lecun", StartRule::lecun}};
  return named_by<Start>(model.initial_weights, table);
}

void settle_start(ModelSettings& model, const Network& network) {
  if (std::ranges::any_of(network.layers(), suits_nguyen_widrow)) return;
  model.initial_weights.choose("uniform");
  if (start_of(model).rule != StartRule::nguyen_widrow) return;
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
  const int64_t span_epochs = std::ssize(*train.spans) * *train.span_epochs;
  if (span_epochs > 0 && *train.open_epochs + span_epochs >= *train.epochs) {
    return diagnostics.warnings.push_back(fmt::format(
        "no epoch trains on whole windows: the {} of train.spans count among train.epochs ({})",
        counted(span_epochs, "epoch"), *train.epochs));
  }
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
      .patience = *it.patience,
      .fades = *it.fade};
}

}  // namespace

Resolver::Resolver(Job job) : job_(std::move(job)) {
  if (job_.start && job_.start->type == Type::f64) job_.precision.choose(Precision::f64);
  if (named_by(job_.train.loss, all_losses()).needs_positive_outputs)
    job_.model.output_activation.choose("exp");
  if (const auto choice = choose_optimizer_by_keys(job_); choice && *job_.train.optimizer == "auto")
    automatic_.push_back(take_optimizer(job_.train, *choice));
  if (*job_.train.optimizer != "auto") optimizer_ = &settle_optimizer(job_);
  start_of(job_.model);
  if (!job_.start || describes_layers(job_)) target_ranges_ = settle_wiring(job_);
}

void Resolver::choose_loss(const Schema& schema, std::span<const Limits> target_extremes) {
  if (job_.start) return;  // Its output activation and its scaling stay.
  if (std::string said = choose_loss_for_long_tails(job_, schema, target_extremes); !said.empty())
    automatic_.push_back(std::move(said));
}

DataForm Resolver::choose_network(const Dataset& outline) {
  if (job_.start) {
    start_ = std::make_shared<const Ensemble>(grown_to(*job_.start, outline.schema));
    if (describes_layers(job_) && settle_network(job_, outline) != start_->network) {
      job_.model.start_from.refuse(
          "its network isn't the one that the job describes; remove the keys that describe layers");
    }
  }
  network_ = std::make_shared<const Network>(with_frozen_layers(
      start_ ? start_->network : settle_network(job_, outline), job_.train.freeze));
  if (optimizer_ == nullptr) {
    automatic_.push_back(
        take_optimizer(job_.train, choose_optimizer_by_data(job_, outline, *network_)));
    optimizer_ = &settle_optimizer(job_);
  }
  return form_ = {*job_.precision, positive_unit_of(job_, *network_)};
}

Dataset Resolver::in_its_form(Dataset data) const {
  if (form_.positive_unit) {
    require_no_negative_target(job_, data);
    if (!start_) data = with_positive_targets(std::move(data), *form_.positive_unit);
  }
  warn_of_loop_left_open(job_.train, data.diagnostics);
  return in_precision(std::move(data), form_.precision);
}

ResolvedJob Resolver::finish(std::shared_ptr<const Dataset> data) && {
  TrainSettings& train = job_.train;
  const Task task = data->schema.task;
  if (task == Task::classification) train.loss.choose("cross_entropy");
  const Loss& loss = checked_loss(train.loss, task, *network_);
  const Loss* validation_loss = train.validation_loss.is_set()
                                    ? &checked_loss(train.validation_loss, task, *network_)
                                    : nullptr;
  if (loss.name != "huber" && *train.validation_loss != "huber")
    train.huber_delta.rule_out("only the loss \"huber\" uses it");
  settle_start(job_.model, *network_);
  require_countable(*data);
  if (*job_.model.warmup > 0) check_warmup(job_.model.warmup, *data);
  if (optimizer_->is_least_squares()) check_least_squares(job_, *network_, task);

  Spec spec{.data = std::move(data),
            .network = network_,
            .method = {&loss, *train.huber_delta, optimizer_,
                       *job_.precision == Precision::f32 ? Type::f32 : Type::f64,
                       *job_.math == MathMode::fast, *train.shards, *train.truncate,
                       *train.feedback_mode, *train.open_epochs, validation_loss,
                       *job_.model.drop_embedding, *train.spans, *train.span_epochs},
            .seed = *job_.seed,
            .start = {start_of(job_.model).rule, *job_.model.frequency, start_}};
  spec.method.unflattens = !job_.data.is_format1 && may_have_dead_outputs(*network_, loss);
  spec.batch = settle_length(train, spec, *optimizer_);
  spec.hyperparameters = hyperparameters_of(job_);
  return {std::move(job_), std::move(spec), std::move(automatic_)};
}

ResolvedJob resolve(Job job, const SourceReader& read) {
  const DefaultFloatEnvironment environment;
  rule_out_search(job, "there is no search");
  Resolver resolver(std::move(job));
  PreparedData prepared(resolver.job(), read, resolver.target_ranges());
  Dataset rows;
  if (resolver.job().identifies_system()) {
    // The network follows from the rows themselves. Rounding them later gives the same bits.
    const Precision precision = std::exchange(resolver.job().precision.value, Precision::f64);
    rows = std::move(prepared).encode(resolver.job());
    resolver.job().precision.value = precision;
    resolver.choose_network(rows);
  } else if (resolver.job().is_forecast()) {
    rows = std::move(prepared).encode(resolver.job());
    resolver.choose_network(rows);
  } else {
    resolver.choose_loss(prepared.outline().schema, prepared.target_extremes());
    resolver.choose_network(prepared.outline());
    rows = std::move(prepared).encode(resolver.job());
  }
  const auto data = std::make_shared<const Dataset>(resolver.in_its_form(std::move(rows)));
  return std::move(resolver).finish(data);
}

}  // namespace nnrun
