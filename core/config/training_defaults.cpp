#include "config/training_defaults.hpp"

#include <algorithm>

#include "base/division.hpp"

namespace nnrun {
namespace {

/// The usual batch and epochs would give little data too few steps to learn from.
void allow_enough_steps(TrainSettings& train, int64_t examples, bool validates) {
  constexpr int64_t usual_epochs = 100, fewest_steps = 1600, smallest_batch = 16;
  if (train.epochs.is_set() || train.batch.is_set()) return;
  const int64_t wanted_batch = divide_up(examples, fewest_steps / usual_epochs);
  train.batch.value.rows = std::clamp(wanted_batch, smallest_batch, train.batch->rows);
  const int64_t epochs =
      std::max(usual_epochs, divide_up(fewest_steps, divide_up(examples, train.batch->rows)));
  train.epochs.choose(epochs);
  train.schedule_epochs.choose(epochs);
  if (validates) train.patience.choose(epochs / 10);
}

}  // namespace

int64_t settle_length(TrainSettings& train, const Spec& spec, const Optimizer& optimizer) {
  const bool validates = spec.data->validation.rows > 0;
  if (train.batch->kind == BatchSize::Kind::automatic) {
    train.batch.value = {BatchSize::Kind::rows, spec.network->takes_sequences() ? 16 : 256};
  }
  if (!validates) {
    train.patience.choose(0);
    if (*train.patience != 0) train.patience.refuse("there are no validation rows to watch");
  }
  if (optimizer.rule != nullptr) allow_enough_steps(train, spec.examples(), validates);
  if (train.batch->kind == BatchSize::Kind::full) return spec.examples();
  return std::min(train.batch->rows, spec.examples());
}

}  // namespace nnrun
