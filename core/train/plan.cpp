#include "train/plan.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/named.hpp"
#include "nn/initial_weights.hpp"
#include "report/facts.hpp"
#include "train/network_choice.hpp"
#include "train/optimizer_choice.hpp"
#include "train/optimizers.hpp"
#include "train/rows.hpp"
#include "train/sample_weights.hpp"

namespace nnrun {
namespace {

struct SettledOptimizer {
  const Optimizer* entry = nullptr;
  std::unique_ptr<UpdateRule> rule;
};

SettledOptimizer settle_optimizer(Job& job) {
  const Optimizer& entry = named_by(job.train.optimizer, all_optimizers());
  job.train.optimizer.value = entry.name;
  entry.method->settle(job);
  return {&entry, entry.make_rule != nullptr ? entry.make_rule(job.train) : nullptr};
}

SettledOptimizer settle_optimizer(Job& job, const OptimizerChoice& choice,
                                  std::vector<std::string>& automatic) {
  job.train.optimizer.value = choice.name;
  automatic.push_back(fmt::format("the optimizer is {}, since {}", choice.name, choice.reason));
  return settle_optimizer(job);
}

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
      "it is for hidden dense layers of tanh with biases, and there is none");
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

/// The usual batch and epochs would give little data too few steps to learn from.
void allow_enough_steps(Plan& plan) {
  constexpr int64_t usual_epochs = 100, fewest_steps = 1600, smallest_batch = 16;
  TrainSettings& train = plan.job.train;
  if (train.epochs.is_set() || train.batch.is_set()) return;
  const int64_t wanted_batch = divide_up(plan.examples(), fewest_steps / usual_epochs);
  train.batch.value.rows = std::clamp(wanted_batch, smallest_batch, train.batch->rows);
  const int64_t epochs = std::max(usual_epochs, divide_up(fewest_steps, plan.steps()));
  train.epochs.choose(epochs);
  train.schedule_epochs.choose(epochs);
  if (plan.validates()) train.patience.choose(epochs / 10);
}

}  // namespace

int64_t Plan::batch() const {
  const BatchSize& size = *job.train.batch;
  return size.kind == BatchSize::Kind::full ? examples() : std::min(size.rows, examples());
}

std::vector<double> first_weights(const Plan& plan, uint64_t seed) {
  if (!start_of(plan.job.model).spreads_units) return initial_weights(plan.network, seed);
  std::vector<InputSpan> spans;
  for (const InputColumn& column : plan.data.schema.inputs) {
    const auto [low, high] =
        std::minmax({column.scaling.apply(column.low), column.scaling.apply(column.high)});
    spans.push_back(column.is_text() ? InputSpan{0, 1} : InputSpan{low, high});
    spans.insert(spans.end(), column.width() - 1, InputSpan{0, 1});
  }
  return nguyen_widrow_weights(plan.network, seed, spans);
}

Plan make_plan(Job job) {
  // Whatever needs no data is checked first, since reading can take long.
  std::vector<std::string> automatic;
  named_by(job.train.loss, all_losses());
  SettledOptimizer optimizer;
  if (*job.train.optimizer != "auto") {
    optimizer = settle_optimizer(job);
  } else if (const auto choice = choose_optimizer_by_keys(job)) {
    optimizer = settle_optimizer(job, *choice, automatic);
  }
  start_of(job.model);
  const TargetRanges target_ranges = settle_wiring(job);

  // The network's size chooses the optimizer, and that the precision in which the data is held.
  Dataset data = load_dataset(job, target_ranges, [&](const Dataset& outline) {
    if (optimizer.entry != nullptr) return;
    const Network network = settle_network(job, outline);
    optimizer = settle_optimizer(job, choose_optimizer_by_data(job, outline, network), automatic);
  });
  const Loss& loss = settle_loss(job.train, data.schema.task);
  Network network = settle_network(job, data);
  settle_start(job.model, network);
  require_countable(data);
  if (*job.model.warmup > 0) check_warmup(job.model.warmup, data);
  if (job.train.batch->kind == BatchSize::Kind::automatic) {
    job.train.batch.value = {BatchSize::Kind::rows, network.takes_sequences() ? 16 : 256};
  }
  if (data.validation.rows == 0) {
    job.train.patience.choose(0);
    if (*job.train.patience != 0)
      job.train.patience.refuse("there are no validation rows to watch");
  }
  Plan plan{std::move(job),  std::move(data),           std::move(network),  &loss,
            optimizer.entry, std::move(optimizer.rule), std::move(automatic)};
  if (plan.rule != nullptr) allow_enough_steps(plan);
  warn_of_loop_left_open(plan.job.train, plan.data.diagnostics);
  if (const auto check = plan.optimizer->method->check) check(plan);
  return plan;
}

}  // namespace nnrun
