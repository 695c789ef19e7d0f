#include "training/plan.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/named.hpp"
#include "optimizer/schedule.hpp"
#include "training/device_choice.hpp"

namespace nnrun {
namespace {

std::unique_ptr<UpdateRule> settle_optimizer(TrainSettings& train) {
  if (*train.optimizer == "auto") train.optimizer.value = "adam";
  settle_schedule(train);
  return named_by(train.optimizer, all_optimizers()).make(train);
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

std::vector<int64_t> default_hidden(size_t rows) {
  if (rows < 500) return {16};
  if (rows < 5000) return {32, 32};
  return {64, 64};
}

Network settle_network(ModelSettings& model, const Dataset& data) {
  model.hidden.choose(default_hidden(data.train.rows));
  if (model.hidden->empty()) {
    model.activation.rule_out("the network has no hidden layer");
    model.dropout.rule_out("the network has no hidden layer");
  }
  if (data.schema.task == Task::classification) {
    model.output_activation.rule_out("the outputs for classes always go through softmax");
  }
  std::vector<Layer> layers;
  for (const int64_t size : *model.hidden) {
    layers.push_back({size, &named_by(model.activation, all_activations())});
  }
  layers.push_back({static_cast<int64_t>(data.schema.output_width()),
                    &named_by(model.output_activation, all_activations())});
  try {
    return {static_cast<int64_t>(data.schema.input_width()), std::move(layers)};
  } catch (const std::length_error& error) {
    model.hidden.refuse(error.what());
  }
}

/// Programs number the rows, and the places in padded batches, with i32.
void require_countable(const Dataset& data) {
  if (data.train.rows + data.validation.rows + data.test.rows > size_t{1} << 30) {
    throw InputError("the data has more than 2^30 rows");
  }
}

std::optional<TargetRange> target_range(const ModelSettings& model) {
  const Activation& output = named_by(model.output_activation, all_activations());
  if (!output.lowest) return std::nullopt;
  return TargetRange{*output.lowest, 1};
}

}  // namespace

int64_t Plan::batch() const {
  const BatchSize& size = *job.train.batch;
  return size.kind == BatchSize::Kind::full ? train_rows() : std::min(size.rows, train_rows());
}

Plan make_plan(Job job) {
  // Whatever needs no data is checked first, since reading can take long.
  const bool picks_backend = *job.backend.name == "auto";
  const bool picks_optimizer = *job.train.optimizer == "auto";
  settle_backend(job.backend);
  std::unique_ptr<UpdateRule> rule = settle_optimizer(job.train);
  std::vector<std::string> automatic;
  if (picks_backend) automatic.push_back("the backend is " + *job.backend.name);
  if (picks_optimizer) automatic.push_back("the optimizer is " + *job.train.optimizer);
  named_by(job.train.loss, all_losses());
  named_by(job.model.activation, all_activations());

  Dataset data = load_dataset(job, {target_range(job.model)});
  const Loss& loss = settle_loss(job.train, data.schema.task);
  Network network = settle_network(job.model, data);
  require_countable(data);
  if (job.train.batch->kind == BatchSize::Kind::automatic) {
    job.train.batch.value = {BatchSize::Kind::rows, 256};
  }
  if (data.validation.rows == 0) {
    job.train.patience.choose(0);
    if (*job.train.patience != 0)
      job.train.patience.refuse("there are no validation rows to watch");
  }
  return {std::move(job), std::move(data), std::move(network),
          &loss,          std::move(rule), std::move(automatic)};
}

}  // namespace nnrun
