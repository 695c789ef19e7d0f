#include "config/training_defaults.hpp"

#include <algorithm>
#include <cmath>

#include "base/division.hpp"

namespace nnrun {
namespace {

/// The most values that a unit takes from one source, or that a layer gives.
double widest_fan(const Network& network) {
  int64_t widest = 1;
  for (const Parameter& it : network.parameters()) widest = std::max({widest, it.rows, it.columns});
  return static_cast<double>(widest);
}

/// To two digits or so, since users read it.
double rounded_rate(double rate, double highest) {
  return std::round(std::clamp(rate, 1e-3, highest) * 1e4) / 1e4;
}

/// Little data would get too few steps from a fixed number of epochs.
void settle_epochs(TrainSettings& train, const Spec& spec, bool validates) {
  if (train.epochs.is_set()) return;
  constexpr int64_t fewest_epochs = 40, most_epochs = 1600;
  // A step over sequences is far more work, and without validation rows nothing ends overfitting.
  const int64_t steps = validates && !spec.network->takes_sequences() ? 8000 : 1600;
  const int64_t batch =
      train.batch->kind == BatchSize::Kind::rows ? train.batch->rows : spec.examples();
  const int64_t epochs = std::max(
      {fewest_epochs, 2 * *train.warmup_epochs,
       std::min<int64_t>(divide_up(steps, divide_up(spec.examples(), batch)), most_epochs)});
  train.epochs.choose(epochs);
  train.schedule_epochs.choose(epochs);
  if (validates) train.patience.choose(epochs / 3);
}

/// A job with a rate of its own gets nothing that would change its meaning.
void settle_rate(TrainSettings& train, const Spec& spec, const Optimizer& optimizer) {
  const Network& network = *spec.network;
  if (train.learning_rate.is_set()) return;
  // With epochs of its own, `resume` can add more and reach the model of a longer run.
  if (!train.epochs.is_set() && !train.schedule.is_set()) {
    train.schedule.choose("cosine");
    train.schedule_epochs.used = true;
  }
  if (network.takes_sequences()) train.clip_norm.choose(1);
  const double fan = widest_fan(network);
  if (optimizer.rule->has_betas) {
    const double share = *train.schedule == "constant" ? 0.5 : 1;
    train.learning_rate.choose(rounded_rate(share * 0.08 / std::sqrt(fan), share * 0.02));
  } else {
    // The loss may curve twice as sharply as a unit has inputs.
    train.learning_rate.choose(rounded_rate(0.5 / fan, 0.03));
    train.momentum.choose(0.9);
  }
  // Larger steps would undo what a stored model, or a forecast's linear fit, has learned.
  if (spec.start.model || spec.data->schema.forecast) train.learning_rate.choose(1e-3);
}

/// Such an optimizer makes one step in an epoch, and gets as many as are cheap. Validation ends
/// them.
void settle_iterations(TrainSettings& train, const Spec& spec) {
  if (train.epochs.is_set()) return;
  constexpr double products_to_spend = 5e10;
  const double products = static_cast<double>(spec.data->train.rows) *
                          static_cast<double>(spec.network->product_count());
  const int64_t epochs =
      100 * std::llround(std::clamp(products_to_spend / products / 100, 1.0, 20.0));
  train.epochs.choose(epochs);
  train.patience.choose(epochs / 10);
}

}  // namespace

int64_t settle_length(TrainSettings& train, const Spec& spec, const Optimizer& optimizer) {
  const bool validates = spec.data->validation.rows > 0;
  if (train.batch->kind == BatchSize::Kind::automatic) {
    const int64_t largest = spec.network->takes_sequences() ? 16 : 256;
    train.batch.value = {BatchSize::Kind::rows,
                         std::clamp<int64_t>(divide_up(spec.examples(), 16), 16, largest)};
  }
  if (!validates) {
    train.patience.choose(0);
    if (*train.patience != 0) train.patience.refuse("there are no validation rows to watch");
  }
  if (optimizer.rule != nullptr) {
    settle_epochs(train, spec, validates);
    settle_rate(train, spec, optimizer);
  }
  if (optimizer.descent != nullptr && validates) settle_iterations(train, spec);
  if (train.batch->kind == BatchSize::Kind::full) return spec.examples();
  return std::min(train.batch->rows, spec.examples());
}

}  // namespace nnrun
